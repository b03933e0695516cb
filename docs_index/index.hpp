#pragma once

#include <xapian.h>

#include <string>
#include <vector>

#include "docs_index/entry_store.hpp"

namespace kzoo {

// Brings the Xapian index in `folder` level with the store, in one commit. An index that is
// missing, cannot be opened, or derives from other data or other terms is built anew. Processes
// take turns.
void update_index(const fs::path& folder, EntryStore& store);

// Ranks entries. For one thread at a time.
class IndexReader {
 public:
  explicit IndexReader(const fs::path& folder);

  // The ids of the best entries that have any of the terms, as of the latest commit. No kinds means
  // all kinds.
  std::vector<std::string> rank(const std::vector<std::string>& terms,
                                const std::vector<Kind>& kinds, unsigned count);

 private:
  Xapian::Database index_;
};

}  // namespace kzoo
