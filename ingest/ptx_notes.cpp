#include "ingest/ptx_notes.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "support/markdown.hpp"

namespace kzoo {
namespace {

std::optional<Version> oldest_version(const std::string& notes) {
  static const RE2 kVersion(R"(PTX ISA (?:versions? )?(\d+)\.(\d+))");
  std::optional<Version> oldest;
  re2::StringPiece rest(notes);
  for (Version version; RE2::FindAndConsume(&rest, kVersion, &version.major, &version.minor);) {
    oldest = std::min(oldest.value_or(version), version);
  }
  return oldest;
}

// Every target that the notes name, less those that an older portable one covers.
std::vector<Target> named_targets(const std::string& notes) {
  static const RE2 kTarget(R"(\b(sm_\d{2,3}[af]?)\b)");
  if (notes.find("all target architectures") != std::string::npos) return {};
  std::vector<Target> named;
  re2::StringPiece rest(notes);
  for (std::string name; RE2::FindAndConsume(&rest, kTarget, &name);) {
    named.push_back(Target::parse(name).value());
  }
  std::ranges::sort(named, {}, [](Target target) { return std::pair(target.sm, target.features); });
  named.erase(std::unique(named.begin(), named.end()), named.end());
  const auto portable = std::ranges::find(named, Target::Features::kPortable, &Target::features);
  if (portable != named.end()) named.erase(portable + 1, named.end());
  return named;
}

}  // namespace

Requirements read_ptx_requirements(std::string_view markdown) {
  std::string version_notes;
  std::string target_notes;
  for (const MarkdownSection& part : split_sections(markdown, 3)) {
    if (part.title == "PTX ISA Notes") version_notes += plain_text(part.body);
    if (part.title == "Target ISA Notes") target_notes += plain_text(part.body);
  }
  return {oldest_version(version_notes), named_targets(target_notes)};
}

}  // namespace kzoo
