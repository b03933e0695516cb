#include "docs_index/terms.hpp"

#include <re2/re2.h>
#include <xapian.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace kzoo {
namespace {

constexpr size_t kMaxTermBytes = 120;  // Xapian takes about 240

bool is_upper(char c) { return std::isupper(static_cast<unsigned char>(c)) != 0; }
bool is_lower(char c) { return std::islower(static_cast<unsigned char>(c)) != 0; }
bool is_separator(char c) { return c == '.' || c == ':' || c == '_'; }

std::string fold(std::string_view text) { return Xapian::Unicode::tolower(std::string(text)); }

std::string stem(std::string_view word) {
  thread_local const Xapian::Stem kEnglish("english");
  return kEnglish(fold(word));
}

// The words of a name: those of cudaMemcpy_async.x are cuda, Memcpy, async and x.
std::vector<std::string_view> words_of(std::string_view name) {
  std::vector<std::string_view> words;
  size_t begin = 0;
  for (size_t i = 0; i <= name.size(); ++i) {
    const bool separates = i == name.size() || is_separator(name[i]);
    if (!separates && !(i > 0 && is_upper(name[i]) && is_lower(name[i - 1]))) continue;
    if (i > begin) words.push_back(name.substr(begin, i - begin));
    begin = separates ? i + 1 : i;
  }
  return words;
}

void add_name(std::string_view name, std::vector<std::string>& terms) {
  const std::vector<std::string_view> words = words_of(name);
  for (const std::string_view word : words) terms.push_back(stem(word));
  if (words.size() < 2) return;

  // Each dotted part that is itself several words, and each prefix of two or more parts.
  for (size_t begin = 0; begin < name.size();) {
    const size_t end = std::min(name.find_first_of(".:", begin), name.size());
    const std::string_view part = name.substr(begin, end - begin);
    if (words_of(part).size() > 1) terms.push_back(stem(part));
    if (begin > 0 && !part.empty() && end <= kMaxTermBytes)
      terms.push_back(fold(name.substr(0, end)));
    begin = end + 1;
  }
}

bool is_stop_word(const std::string& term) {
  static const std::set<std::string> kStopWords = [] {
    const auto stems = terms_of(
        "a an and are as at be but by can do does for from has have how i if in into is it its me "
        "my no not of on or should so than that the their them then there these this to use want "
        "was what when where which while who why will with without would you");
    return std::set<std::string>(stems.begin(), stems.end());
  }();
  return kStopWords.contains(term);
}

}  // namespace

std::vector<std::string> terms_of(std::string_view text) {
  static const RE2 kName(R"(([\pL\pN_]+(?:(?:\.|::)[\pL\pN_]+)*))");
  std::vector<std::string> terms;
  re2::StringPiece rest(text);
  for (re2::StringPiece name; RE2::FindAndConsume(&rest, kName, &name);) {
    add_name({name.data(), name.size()}, terms);
  }
  std::erase_if(terms, [](const std::string& term) { return term.size() > kMaxTermBytes; });
  return terms;
}

std::vector<std::string> query_terms(std::string_view query) {
  const std::vector<std::string> all = terms_of(query);
  std::set<std::string> distinct(all.begin(), all.end());
  if (!std::ranges::all_of(distinct, is_stop_word)) std::erase_if(distinct, is_stop_word);
  return {distinct.begin(), distinct.end()};
}

}  // namespace kzoo
