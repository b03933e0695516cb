#include "zoo/notes.hpp"

#include <re2/re2.h>

#include "support/json.hpp"
#include "support/markdown.hpp"
#include "support/text.hpp"

namespace kzoo {

KZOO_JSON_FIELDS(Excerpt, path, first, last, code);
KZOO_JSON_FIELDS(Technique, title, text, threads, lines, guides);

namespace {

constexpr size_t kMaxQuotedBytes = size_t{1} << 20;

using Markers = std::multimap<std::string, Excerpt>;

// Takes bytes from what one kernel's notes may quote, so that small notes cannot grow huge.
void spend(size_t bytes, size_t& budget) {
  if (bytes > budget) throw BadInput("notes", "the marked lines exceed 1 MiB; mark fewer");
  budget -= bytes;
}

Markers find_markers(const Sources& sources) {
  static const RE2 kMarker(R"(\s*// (begin|end): ([\w-]+)\s*)");
  Markers markers;
  size_t budget = kMaxQuotedBytes;
  for (const SourceFile& file : sources) {
    const std::vector<std::string_view> lines = split_lines(file.content);
    std::map<std::string, size_t> open;  // the index of each open region's first line
    for (size_t i = 0; i < lines.size(); ++i) {
      std::string edge;
      std::string name;
      if (!RE2::FullMatch(lines[i], kMarker, &edge, &name)) continue;
      if (edge == "begin") {
        open[name] = i + 1;
      } else if (const auto begun = open.extract(name); begun && begun.mapped() < i) {
        std::string code(lines[begun.mapped()].data(), lines[i].data());
        spend(code.size(), budget);
        markers.emplace(name, Excerpt{file.path, static_cast<int>(begun.mapped() + 1),
                                      static_cast<int>(i), std::move(code)});
      }
    }
  }
  return markers;
}

// The names in a list such as "`a`, `b`".
std::vector<std::string> names_in(const std::string& list) {
  static const RE2 kName(R"(([\w-]+))");
  std::vector<std::string> names;
  re2::StringPiece rest(list);
  for (std::string name; RE2::FindAndConsume(&rest, kName, &name);) names.push_back(name);
  return names;
}

std::optional<Technique> read_technique(const MarkdownSection& section, const Markers& markers,
                                        size_t& budget) {
  static const RE2 kField(R"((?i)[-*] +(lines|threads|guides):([^\n]*)\n?)");
  std::map<std::string, std::string> fields;
  re2::StringPiece rest(section.body);
  for (std::string key, value; RE2::Consume(&rest, kField, &key, &value);) {
    fields[lower_case(key)] = value;
  }
  if (section.level != 2 || !fields.contains("lines")) return std::nullopt;

  Technique technique{section.title,
                      std::string(trim({rest.data(), rest.size()})),
                      std::nullopt,
                      {},
                      names_in(fields["guides"])};
  for (const std::string& scope : names_in(fields["threads"])) {
    technique.threads = enum_named<Scope>(scope, "notes");
  }
  for (const std::string& name : names_in(fields["lines"])) {
    auto [marker, end] = markers.equal_range(name);
    if (marker == end) {
      throw BadInput("notes", fmt::format("\"{0}\" names the lines `{1}`, but no source has lines "
                                          "between \"// begin: {1}\" and \"// end: {1}\"",
                                          section.title, name));
    }
    for (; marker != end; ++marker) {
      spend(marker->second.code.size(), budget);
      technique.lines.push_back(marker->second);
    }
  }
  return technique;
}

}  // namespace

std::vector<Technique> read_techniques(std::string_view notes, const Sources& sources) {
  const Markers markers = find_markers(sources);
  size_t budget = kMaxQuotedBytes;
  std::vector<Technique> techniques;
  for (const MarkdownSection& section : split_sections(notes, 2)) {
    if (auto technique = read_technique(section, markers, budget)) techniques.push_back(*technique);
  }
  return techniques;
}

}  // namespace kzoo
