// Ragged data, described by the offset at which each part begins.
#pragma once

#include <cstdint>

namespace kzoo {

// Which of `count` parts holds an item, given where each begins. Empty parts are passed over.
__device__ inline int find_part(const int32_t* start, int count, int item) {
  int low = 0;
  for (int high = count; high - low > 1;) {
    const int middle = (low + high) / 2;
    (start[middle] <= item ? low : high) = middle;
  }
  return low;
}

}  // namespace kzoo
