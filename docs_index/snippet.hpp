#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kzoo {

// A few hundred bytes of plain text from a Markdown document, beginning at the sentence that has
// the most of the terms; among equals, the earliest.
std::string snippet_of(std::string_view markdown, const std::vector<std::string>& terms);

}  // namespace kzoo
