#include "docs_index/entry_store.hpp"

#include "support/hash.hpp"
#include "support/json.hpp"

namespace kzoo {
namespace {

// Never edit a migration: add the next.
constexpr std::array kMigrations = {
    R"sql(
      CREATE TABLE revisions (number INTEGER PRIMARY KEY, mark TEXT NOT NULL) STRICT;

      CREATE TABLE collections (
        key TEXT PRIMARY KEY,
        digest TEXT NOT NULL,
        revision INTEGER NOT NULL UNIQUE REFERENCES revisions
      ) STRICT;

      CREATE TABLE entries (
        id TEXT NOT NULL UNIQUE,
        collection TEXT NOT NULL REFERENCES collections ON DELETE CASCADE,
        entry TEXT NOT NULL
      ) STRICT;
      CREATE INDEX entries_by_collection ON entries (collection);

      CREATE TABLE uses (
        user TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
        used TEXT NOT NULL,
        UNIQUE (user, used)
      ) STRICT;
      CREATE INDEX uses_by_used ON uses (used);
    )sql",
};

std::vector<Entry> read_entries(Rows rows) {
  std::vector<Entry> entries;
  while (rows.next()) entries.push_back(Json::parse(rows.text(0)).get<Entry>());
  return entries;
}

}  // namespace

EntryStore::EntryStore(const fs::path& path) : database_(path, kMigrations) {}

int EntryStore::replace(const std::vector<Collection>& collections) {
  int changed = 0;
  database_.transact([&] {
    for (const Collection& collection : collections) changed += replace_one(collection) ? 1 : 0;
  });
  return changed;
}

bool EntryStore::replace_one(const Collection& collection) {
  const std::string& key = collection.key;
  const std::string digest = sha256(dump(collection.entries));
  if (database_.query("SELECT 1 FROM collections WHERE key = ?1 AND digest = ?2", key, digest)
          .next()) {
    return false;
  }
  database_.execute("DELETE FROM collections WHERE key = ?1", key);
  database_.execute("INSERT INTO revisions (mark) VALUES (hex(randomblob(8)))");
  database_.execute("INSERT INTO collections VALUES (?1, ?2, last_insert_rowid())", key, digest);
  for (const Entry& entry : collection.entries) {
    database_.execute("INSERT INTO entries VALUES (?1, ?2, ?3)", entry.id, key, dump(entry));
    for (const std::string& used : entry.uses) {
      database_.execute("INSERT OR IGNORE INTO uses VALUES (?1, ?2)", entry.id, used);
    }
  }
  return true;
}

std::optional<Entry> EntryStore::find(const std::string& id) {
  std::vector<Entry> found =
      read_entries(database_.query("SELECT entry FROM entries WHERE id = ?1", id));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

std::vector<Entry> EntryStore::users_of(const std::string& id, int64_t limit) {
  return read_entries(
      database_.query("SELECT entry FROM uses JOIN entries ON id = user WHERE used = ?1 ORDER BY "
                      "uses.rowid LIMIT ?2",
                      id, limit));
}

int64_t EntryStore::for_each_changed(int64_t revision,
                                     const std::function<void(const Collection&)>& visit) {
  // While this statement is open, the inner ones read the same snapshot.
  Rows changed = database_.query(
      "SELECT key, revision FROM collections WHERE revision > ?1 ORDER BY revision", revision);
  while (changed.next()) {
    const std::string key = changed.text(0);
    visit({key, read_entries(database_.query(
                    "SELECT entry FROM entries WHERE collection = ?1 ORDER BY rowid", key))});
    revision = changed.number(1);
  }
  return revision;
}

std::string EntryStore::mark_of(int64_t revision) {
  Rows row = database_.query("SELECT mark FROM revisions WHERE number = ?1", revision);
  return row.next() ? row.text(0) : "";
}

}  // namespace kzoo
