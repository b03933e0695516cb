#include "support/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <stdexcept>

namespace kzoo {
namespace {

constexpr int kBusyMilliseconds = 60'000;

void require_ok(sqlite3* connection, int result) {
  if (result == SQLITE_OK) return;
  throw std::runtime_error(
      fmt::format("{}: {}", sqlite3_db_filename(connection, "main"), sqlite3_errmsg(connection)));
}

}  // namespace

Rows::Rows(sqlite3* connection, const char* sql)
    : connection_(connection), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  require_ok(connection, sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr));
  statement_.reset(statement);
}

void Rows::bind(int index, std::string_view text) {
  const char* bytes = text.empty() ? "" : text.data();  // a null pointer would bind NULL
  require_ok(connection_, sqlite3_bind_text64(statement_.get(), index, bytes, text.size(),
                                              SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::bind(int index, int64_t number) {
  require_ok(connection_, sqlite3_bind_int64(statement_.get(), index, number));
}

bool Rows::next() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) require_ok(connection_, result);
  return result == SQLITE_ROW;
}

std::string Rows::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  if (bytes == nullptr) return {};
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

int64_t Rows::number(int column) const { return sqlite3_column_int64(statement_.get(), column); }

Database::Database(const fs::path& path, std::span<const char* const> migrations)
    : connection_(nullptr, sqlite3_close_v2) {
  // SQLite does not wait its turn when two processes switch a new file to WAL at once.
  const Descriptor opening = lock_file(fs::absolute(path).parent_path());
  sqlite3* connection = nullptr;
  const int result = sqlite3_open(path.c_str(), &connection);
  connection_.reset(connection);
  if (result != SQLITE_OK) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), sqlite3_errstr(result)));
  }
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
  run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  migrate(path, migrations);
}

void Database::transact(const std::function<void()>& work) {
  run_script("BEGIN IMMEDIATE");
  try {
    work();
    run_script("COMMIT");
  } catch (...) {
    // Unchecked, because after some errors SQLite has rolled back already.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::run_script(const char* sql) {
  require_ok(connection_.get(), sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

void Database::migrate(const fs::path& path, std::span<const char* const> migrations) {
  size_t version = 0;
  if (Rows rows = query("PRAGMA user_version"); rows.next()) {
    version = static_cast<size_t>(rows.number(0));
  }
  if (version > migrations.size()) {
    throw std::runtime_error(
        fmt::format("{} has format version {}, and this kzoo reads up to {}; use a newer kzoo",
                    path.string(), version, migrations.size()));
  }
  for (; version < migrations.size(); ++version) {
    transact([&] {
      run_script(migrations[version]);
      run_script(fmt::format("PRAGMA user_version = {}", version + 1).c_str());
    });
  }
}

}  // namespace kzoo
