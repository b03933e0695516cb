#pragma once

#include <string_view>

#include "docs_index/availability.hpp"

namespace kzoo {

// What the least demanding form of an instruction needs, according to the "PTX ISA Notes" and
// "Target ISA Notes" in its section of the PTX manual. Qualifiers and types often need more, so
// this can show that no form is usable, and never that a given form is.
Requirements read_ptx_requirements(std::string_view markdown);

}  // namespace kzoo
