#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kzoo {

struct MarkdownSection {
  int level = 0;      // 0 for the text before the first heading
  std::string title;  // without markup
  std::string body;   // the Markdown up to the next heading that divides, as it was written
};

// Divides a document at its headings of `deepest_level` and above.
std::vector<MarkdownSection> split_sections(std::string_view markdown, int deepest_level);

// The words of a document without its markup, a line to each paragraph, heading or line of code.
std::string plain_text(std::string_view markdown);

// Code between fences that nothing in the code can close.
std::string fenced_code(std::string_view code, std::string_view language);

}  // namespace kzoo
