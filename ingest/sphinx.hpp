#pragma once

#include <string>

#include "docs_index/entry.hpp"

namespace kzoo {

// Reads one page of a manual built with Sphinx into an entry for each section that has text of its
// own. The manual's name and version come from the page's title. `page_name` tells the pages of one
// manual apart, and is empty for its main or only page. Throws BadInput if it is no such page.
Collection read_sphinx_page(std::string source, const std::string& page_name);

}  // namespace kzoo
