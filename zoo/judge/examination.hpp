#pragma once

#include <optional>

#include "zoo/judge/arena.hpp"
#include "zoo/judge/child.hpp"
#include "zoo/verdict.hpp"

namespace kzoo::judge {

// What is wrong according to the oracle's reply to "check", if anything.
std::optional<Finding> examine(const Reply& check, const Arena& arena);

}  // namespace kzoo::judge
