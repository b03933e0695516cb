#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "docs_index/availability.hpp"

namespace kzoo {

enum class Kind { kManual, kApi, kGuide, kSkill, kSource, kOperator, kKernel, kTechnique };
constexpr auto names_of(Kind /*kind*/) {
  return std::array{"manual", "api", "guide", "skill", "source", "operator", "kernel", "technique"};
}

// Where an entry comes from.
struct Origin {
  std::string name;
  std::string version;
  std::string url;
};
KZOO_JSON_TYPE(Origin);

struct LineRange {
  std::string path;
  int first = 0;
  int last = 0;
};
KZOO_JSON_TYPE(LineRange);

// The zoo kernel that an entry describes.
struct KernelPlace {
  std::string id;
  std::string status;
  std::vector<LineRange> lines;        // for a technique
  std::optional<std::string> threads;  // for a technique
};
KZOO_JSON_TYPE(KernelPlace);

// One thing that a search can find.
struct Entry {
  std::string id;  // safe in a URL path
  Kind kind = Kind::kManual;
  std::string title;
  std::string text;  // Markdown
  Origin source;
  std::vector<std::string> outline;   // the headings above it, outermost first
  std::vector<std::string> keywords;  // searched as if they were in the title
  Requirements requirements;
  std::optional<std::string> conditions;  // what must hold for its use to be correct
  std::optional<KernelPlace> kernel;
  std::vector<std::string> uses;  // the ids of the entries that it puts to use
};
KZOO_JSON_TYPE(Entry);

// Entries that are replaced together: a manual's page, an admitted kernel, all that ships.
struct Collection {
  std::string key;
  std::vector<Entry> entries;
};

}  // namespace kzoo
