#include "docs_index/snippet.hpp"

#include <algorithm>

#include "docs_index/terms.hpp"
#include "support/markdown.hpp"
#include "support/text.hpp"

namespace kzoo {
namespace {

constexpr size_t kSnippetBytes = 320;

// A sentence ends at a full stop before a space, or with its line.
size_t end_of_sentence(std::string_view text, size_t begin) {
  for (size_t at = begin; at < text.size(); ++at) {
    if (text[at] == '\n' || text.substr(at, 2) == ". ") return at + 1;
  }
  return text.size();
}

}  // namespace

std::string snippet_of(std::string_view markdown, const std::vector<std::string>& terms) {
  const std::string plain = plain_text(markdown);
  const std::string_view text = plain;
  size_t best_begin = 0;
  std::ptrdiff_t best_count = 0;
  for (size_t begin = 0; begin < text.size() && best_count < std::ssize(terms);) {
    const size_t end = end_of_sentence(text, begin);
    const std::vector<std::string> present = terms_of(text.substr(begin, end - begin));
    const auto count = std::ranges::count_if(terms, [&](const std::string& term) {
      return std::ranges::find(present, term) != present.end();
    });
    if (count > best_count) {
      best_count = count;
      best_begin = begin;
    }
    begin = end;
  }
  return shorten(one_line(text.substr(best_begin, 4 * kSnippetBytes)), kSnippetBytes);
}

}  // namespace kzoo
