// The number formats that references read and write. They use no CUDA header, so a reference builds
// with any C++ compiler, and shares no conversion with the kernels that it judges.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define KZOO_HD __host__ __device__
#else
#define KZOO_HD
#endif

namespace kzoo::reference {

template <class To, class From>
KZOO_HD To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From), "both types must have one size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// bfloat16: the upper half of a float.
struct Bf16 {
  uint16_t bits;

  // Rounds a finite value to the nearest, ties to even.
  KZOO_HD static Bf16 nearest(float value) {
    const auto wide = same_bits<uint32_t>(value);
    return {static_cast<uint16_t>((wide + 0x7FFFU + ((wide >> 16) & 1U)) >> 16)};
  }

  KZOO_HD operator float() const { return same_bits<float>(uint32_t{bits} << 16); }
};

}  // namespace kzoo::reference
