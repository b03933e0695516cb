#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "docs_index/entry.hpp"
#include "support/files.hpp"

namespace kzoo {

struct Query {
  std::string text;
  Platform platform;
  std::vector<Kind> kinds;  // none means all
  unsigned limit = 10;
};

struct Hit {
  Entry entry;
  std::string snippet;
  std::optional<std::string> caveat;  // why a technique will not work on the platform as it is
  std::vector<Entry> used_by;
};

// An entry that would have been a hit, were it usable on the platform.
struct HiddenEntry {
  Entry entry;
  std::string reason;
};

struct Results {
  std::vector<Hit> hits;
  std::vector<HiddenEntry> hidden;
};

// All that can be searched, in a data folder. Safe for several threads and several processes.
class Library {
 public:
  explicit Library(fs::path folder);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  // Replaces collections whole. They are searchable on return. Gives how many had changed.
  int publish(const std::vector<Collection>& collections);

  Results search(const Query& query);

  // An entry with those that use it. Throws NotFound.
  Hit read(const std::string& id);

 private:
  struct Reader;

  // Lends `work` a connection to the store and the index, which no other thread has meanwhile.
  template <class Work>
  auto with_reader(Work work);

  fs::path folder_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Reader>> idle_readers_;
};

}  // namespace kzoo
