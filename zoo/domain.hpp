#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/json_fwd.hpp"
#include "zoo/formula.hpp"

namespace kzoo {

// The multiples of `multiple_of` from `min` to `max`.
struct Range {
  static constexpr int64_t kLargest = int64_t{1} << 40;

  int64_t min = 1;
  int64_t max = kLargest;
  int64_t multiple_of = 1;

  [[nodiscard]] int64_t first() const {
    return (min + multiple_of - 1) / multiple_of * multiple_of;
  }
  [[nodiscard]] int64_t last() const { return max / multiple_of * multiple_of; }
  [[nodiscard]] bool contains(int64_t value) const;
  [[nodiscard]] bool includes(const Range& other) const;
  [[nodiscard]] std::string describe() const;
};
KZOO_JSON_TYPE(Range);

// A set of shapes: a range for each variable axis.
using Domain = std::map<std::string, Range>;

bool contains(const Domain& domain, const Shape& shape);

// "rows=3, hidden=8", in the order of the names.
std::string describe(const Shape& shape);

}  // namespace kzoo
