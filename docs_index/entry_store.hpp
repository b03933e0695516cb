#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "docs_index/entry.hpp"
#include "support/sqlite.hpp"

namespace kzoo {

// The entries themselves, in SQLite. One connection, for one thread at a time.
//
// Each change to a collection gives it the next revision number, so an index that knows one number
// can catch up from it, whichever process made the changes.
class EntryStore {
 public:
  explicit EntryStore(const fs::path& path);

  // All or nothing. Gives how many of the collections differed from the stored ones.
  int replace(const std::vector<Collection>& collections);

  std::optional<Entry> find(const std::string& id);

  // The oldest entries that use this one.
  std::vector<Entry> users_of(const std::string& id, int64_t limit);

  // Visits each collection changed after `revision`, and gives the newest revision.
  int64_t for_each_changed(int64_t revision, const std::function<void(const Collection&)>& visit);

  // A revision's random mark, empty if there is no such revision. It tells this history from that
  // of another database, or of a restored backup.
  std::string mark_of(int64_t revision);

 private:
  bool replace_one(const Collection& collection);

  Database database_;
};

}  // namespace kzoo
