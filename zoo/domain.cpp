#include "zoo/domain.hpp"

#include <algorithm>

#include "support/json.hpp"

namespace kzoo {

KZOO_JSON_FIELDS(Range, min, max, multiple_of);

bool Range::contains(int64_t value) const {
  return value >= min && value <= max && value % multiple_of == 0;
}

bool Range::includes(const Range& other) const {
  const bool single = other.first() == other.last();
  return contains(other.first()) && contains(other.last()) &&
         (single || other.multiple_of % multiple_of == 0);
}

std::string Range::describe() const {
  const std::string ends = fmt::format("{} to {}", first(), last());
  return multiple_of == 1 ? ends : fmt::format("multiples of {} from {}", multiple_of, ends);
}

bool contains(const Domain& domain, const Shape& shape) {
  return std::ranges::all_of(
      domain, [&](const auto& axis) { return axis.second.contains(shape.at(axis.first)); });
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const auto& [axis, value] : shape) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", axis, value);
  }
  return text;
}

}  // namespace kzoo
