// A counter-based random stream, with SplitMix64's mixing function (Steele, Lea and Flood, 2014).
#pragma once

#include <cstdint>

namespace kzoo {

__device__ inline uint64_t mix_bits(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
  return z ^ (z >> 31);
}

// Strictly between 0 and 1, and a function of the seed and the counter alone. Values near zero keep
// their full precision.
__device__ inline float uniform(int64_t seed, uint64_t counter) {
  const uint64_t bits = mix_bits(mix_bits(seed) + (counter + 1) * 0x9E3779B97F4A7C15u);
  return __ull2float_rz(bits | 1) * 0x1p-64f;
}

}  // namespace kzoo
