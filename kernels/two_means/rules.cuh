// The constants and the tie rule of the operator's definition.
#pragma once

#include <cstdint>

namespace kzoo::bisection {

constexpr int kRounds = 10;
constexpr float kLeastMeanSquare = 1e-5f;

// The largest key is the farthest row, and among equals the first.
__device__ inline uint64_t farthest_key(float squared_distance, int row) {
  return uint64_t{__float_as_uint(fmaxf(squared_distance, 0))} << 32 | ~uint32_t(row);
}

__device__ inline int row_of(uint64_t key) { return ~uint32_t(key); }

// A split removes from the sum of squares what lies between the two means.
__device__ inline float remaining_ratio(int first_size, int second_size, float squared_gap,
                                        float total) {
  return 1 - float(first_size) * second_size / (first_size + second_size) * squared_gap / total;
}

}  // namespace kzoo::bisection
