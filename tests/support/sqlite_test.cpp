#include "support/sqlite.hpp"

#include <gmock/gmock.h>

namespace kzoo {
namespace {

constexpr std::array kFirst = {"CREATE TABLE t (a TEXT)"};
constexpr std::array kSecond = {kFirst[0], "ALTER TABLE t ADD COLUMN b INTEGER DEFAULT 7"};

class Sqlite : public testing::Test {
 protected:
  TempFolder folder_;
  fs::path path_ = folder_.path() / "test.db";
};

TEST_F(Sqlite, AppliesOnlyTheMigrationsThatAreMissing) {
  const std::string awkward("it's\0; --", 9);
  Database(path_, kFirst).execute("INSERT INTO t VALUES (?1)", awkward);
  Database database(path_, kSecond);
  Rows row = database.query("SELECT a, b, journal_mode FROM t, pragma_journal_mode");
  ASSERT_TRUE(row.next());
  EXPECT_EQ(row.text(0), awkward);
  EXPECT_EQ(row.number(1), 7);
  EXPECT_EQ(row.text(2), "wal");
}

TEST_F(Sqlite, RefusesANewerDatabaseByName) {
  { const Database newer(path_, kSecond); }
  EXPECT_THAT([&] { const Database older(path_, kFirst); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::HasSubstr("test.db has format version 2")));
}

TEST_F(Sqlite, UndoesATransactionThatThrows) {
  Database database(path_, kFirst);
  const auto fail_halfway = [&] {
    database.execute("INSERT INTO t VALUES ('x')");
    database.execute("INSERT INTO missing VALUES ('x')");
  };
  EXPECT_THROW(database.transact(fail_halfway), std::runtime_error);
  EXPECT_FALSE(database.query("SELECT * FROM t").next());
}

}  // namespace
}  // namespace kzoo
