#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zoo/sources.hpp"

namespace kzoo {

// The threads that a technique involves.
enum class Scope { kThread, kWarp, kWarpgroup, kBlock, kCluster, kGrid };
constexpr auto names_of(Scope /*scope*/) {
  return std::array{"thread", "warp", "warpgroup", "block", "cluster", "grid"};
}

// The lines between a "// begin: NAME" and a "// end: NAME" in a source file, counted from 1.
struct Excerpt {
  std::string path;
  int first = 0;
  int last = 0;
  std::string code;
};
KZOO_JSON_TYPE(Excerpt);

struct Technique {
  std::string title;
  std::string text;
  std::optional<Scope> threads;
  std::vector<Excerpt> lines;
  std::vector<std::string> guides;  // the names of the guides to the instructions that it uses
};
KZOO_JSON_TYPE(Technique);

// A kernel's notes are any Markdown. A second-level section that opens with this list, of which
// only Lines is required, is a technique:
//
//   - Lines: `marker`, `another-marker`
//   - Threads: block
//   - Guides: `discard`
//
// Throws BadInput if such a list names a marker that the sources lack, or an unknown scope.
std::vector<Technique> read_techniques(std::string_view notes, const Sources& sources);

}  // namespace kzoo
