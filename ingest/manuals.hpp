#pragma once

#include <string>
#include <vector>

#include "docs_index/entry.hpp"
#include "support/files.hpp"

namespace kzoo {

struct Manuals {
  std::vector<Collection> pages;
  std::vector<std::string> failures;  // "path: cause", for each that could not be read
};

// Reads files, and the HTML files at any depth within folders. One failure does not stop the rest.
Manuals read_manuals(const std::vector<fs::path>& paths);

}  // namespace kzoo
