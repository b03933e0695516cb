#pragma once

#include <string>

#include "zoo/operator.hpp"

namespace kzoo {

// The C declarations of an operator's entry point and of its optional workspace function.
std::string prototype(const Operator& op);

// The same as a header, with the includes that it needs. Every build begins with it, since with C
// linkage a wrong signature would otherwise link.
std::string prototype_header(const Operator& op);

}  // namespace kzoo
