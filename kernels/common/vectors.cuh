// Rows of fp16 embeddings. All that builds on this runs from sm_80 on, consumer cards included.
#pragma once

#include <cuda_fp16.h>

#include "common/pack.cuh"
#include "common/ragged.cuh"

namespace kzoo {

// The most shared memory that a block can have on sm_86, sm_89 and sm_120.
constexpr size_t kPortableSharedBytes = 99 * 1024;

// Eight values: one 16-byte access.
struct alignas(16) Halves {
  static constexpr int kSize = 8;
  uint32_t words[4];

  // i must be a compile-time constant.
  __device__ float operator[](int i) const {
    const auto pair = same_bits<__half2>(words[i / 2]);
    return i % 2 == 0 ? __low2float(pair) : __high2float(pair);
  }
};

// A matrix whose rows are whole numbers of Halves.
struct Rows {
  const Halves* data;
  int chunks;  // in a row

  Rows() = default;
  __host__ __device__ Rows(const __half* values, int64_t dim)
      : data(reinterpret_cast<const Halves*>(values)), chunks(dim / Halves::kSize) {}

  __host__ __device__ int dim() const { return chunks * Halves::kSize; }
  __device__ const Halves* operator[](int64_t row) const { return data + row * chunks; }
  __device__ float at(int64_t row, int i) const {
    return __half2float(reinterpret_cast<const __half*>((*this)[row])[i]);
  }
};

}  // namespace kzoo
