#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace kzoo {

// An enum that is stored and sent by name. Declare `names_of(Enum)` beside it, returning the names
// in the order of the enumerators.
template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) {
  names_of(value);
};

template <NamedEnum Enum>
std::string name_of(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

// Throws BadInput, blaming `field` and listing the names, if `name` is none of them.
template <NamedEnum Enum>
Enum enum_named(std::string_view name, const std::string& field = "") {
  const auto names = names_of(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
  }
  throw BadInput(field,
                 fmt::format("unknown value \"{}\"; use one of {}", name, fmt::join(names, ", ")));
}

}  // namespace kzoo
