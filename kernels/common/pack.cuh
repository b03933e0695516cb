// Groups of values that move in one memory instruction.
#pragma once

#include <cuda_bf16.h>

#include <cstdint>
#include <cstring>

namespace kzoo {

constexpr int kWarpSize = 32;

template <class T>
__host__ __device__ constexpr T ceil_div(T count, T step) {
  return (count + step - 1) / step;
}

template <class To, class From>
__device__ To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "both types must have one size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Two values rounded to bf16, with the first in the low half of the word.
__device__ inline uint32_t pack_bf16(float first, float second) {
  return same_bits<uint32_t>(__floats2bfloat162_rn(first, second));
}

// kCount values, by default 16 bytes of them: the widest access that one thread can make.
// They are held as words, so that the compiler keeps two 16-bit values in one register.
template <class T, int kCount = 16 / sizeof(T)>
struct alignas(kCount * sizeof(T)) Pack {
  static constexpr int kSize = kCount;
  static constexpr int kWords = kCount * sizeof(T) / 4;
  uint32_t words[kWords];

  // Value i, widened. i must be a compile-time constant, or the pack goes to local memory.
  __device__ float operator[](int i) const {
    static_assert(__is_same(T, float) || __is_same(T, __nv_bfloat16), "fp32 and bf16 only");
    if constexpr (sizeof(T) == 4) return __uint_as_float(words[i]);
    return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xFFFF0000u);
  }

  // The pack of value_at(0), value_at(1) and so on, each rounded to T.
  template <class ValueAt>
  __device__ static Pack of(ValueAt value_at) {
    Pack pack;
#pragma unroll
    for (int w = 0; w < kWords; ++w) {
      if constexpr (sizeof(T) == 4) {
        pack.words[w] = __float_as_uint(value_at(w));
      } else {
        pack.words[w] = pack_bf16(value_at(2 * w), value_at(2 * w + 1));
      }
    }
    return pack;
  }
};

}  // namespace kzoo
