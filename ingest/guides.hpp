#pragma once

#include <string>
#include <vector>

#include "docs_index/entry.hpp"
#include "support/files.hpp"

namespace kzoo {

// The id of the entry for guides/NAME.md.
std::string guide_id(const std::string& name);

// Reads a folder of guides, whose form docs/knowledge.md gives. An error names the file at fault.
std::vector<Entry> read_guides(const fs::path& folder);

}  // namespace kzoo
