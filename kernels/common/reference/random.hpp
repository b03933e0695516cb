// Counter-based random numbers: a value depends only on the seed and on its index, so any thread
// can draw any element. The mixing function is SplitMix64's (Steele, Lea and Flood, 2014).
#pragma once

#include "common/reference/numbers.hpp"

namespace kzoo::reference {

class Random {
 public:
  KZOO_HD explicit Random(uint64_t seed) : seed_(seed) {}

  // An independent sequence: take one for each tensor, or for each property of a row.
  [[nodiscard]] KZOO_HD Random stream(int64_t number) const { return Random(~bits(~number)); }

  [[nodiscard]] KZOO_HD uint64_t bits(int64_t index) const {
    uint64_t z = seed_ + static_cast<uint64_t>(index) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
  }

  // An integer from 0 to bound - 1.
  [[nodiscard]] KZOO_HD int64_t below(int64_t index, int64_t bound) const {
    return static_cast<int64_t>(bits(index) % static_cast<uint64_t>(bound));
  }

  // Strictly between 0 and 1.
  [[nodiscard]] KZOO_HD float uniform(int64_t index) const { return to_unit(bits(index)); }

  // Mean 0 and deviation 1, by the Box-Muller transform.
  [[nodiscard]] KZOO_HD float normal(int64_t index) const {
    const uint64_t both = bits(index);
    return sqrtf(-2.0F * logf(to_unit(both))) * cosf(6.2831853F * to_unit(both >> 32));
  }

 private:
  KZOO_HD static float to_unit(uint64_t bits) {
    return (static_cast<float>(bits & 0x7FFFFFU) + 0.5F) * 0x1p-23F;
  }

  uint64_t seed_;
};

// A secret choice of one unit of work in every so many.
struct Sample {
  Random secret{0};
  int64_t one_in = 1;

  [[nodiscard]] KZOO_HD bool includes(int64_t unit) const {
    return one_in == 1 || secret.below(unit, one_in) == 0;
  }
};

}  // namespace kzoo::reference
