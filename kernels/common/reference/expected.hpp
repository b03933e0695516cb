// What a reference says of one output element, and the rule that a kernel's value must meet.
#pragma once

#include "common/reference/numbers.hpp"

namespace kzoo::reference {

struct Expected {
  double value;
  // The size of the terms behind the value, such as the sum of |a b| for a dot product. Where
  // terms cancel, an honest error follows this and not the value.
  double scale = 0;

  enum class Kind { kValue, kAnything, kNotSampled, kBrokenRule } kind = Kind::kValue;

  // The element is undefined, or it obeys the rules by which its output is judged.
  KZOO_HD static Expected anything() { return {0, 0, Kind::kAnything}; }
  // The element was left out of the sample: it need only have been written.
  KZOO_HD static Expected not_sampled() { return {0, 0, Kind::kNotSampled}; }
  // The element breaks the rule with this index, among its output's "rules" in operator.json.
  KZOO_HD static Expected broken_rule(int rule) { return {double(rule), 0, Kind::kBrokenRule}; }
};

struct Tolerance {
  double relative = 0;
  double of_scale = 0;

  [[nodiscard]] KZOO_HD double allowed_error(Expected expected) const {
    return relative * fabs(expected.value) + of_scale * expected.scale;
  }

  // An infinity or a NaN is right exactly where the reference has the same.
  [[nodiscard]] KZOO_HD bool accepts(double actual, Expected expected) const {
    if (expected.kind != Expected::Kind::kValue)
      return expected.kind != Expected::Kind::kBrokenRule;
    if (std::isnan(expected.value)) return std::isnan(actual);
    if (std::isinf(expected.value)) return actual == expected.value;
    return fabs(actual - expected.value) <= allowed_error(expected);
  }
};

}  // namespace kzoo::reference
