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

// FP8 with four exponent bits and three of mantissa. It has no infinity, and its largest is 448.
struct E4m3 {
  uint8_t bits;

  // Rounds a finite value to the nearest, ties to even, and saturates.
  KZOO_HD static E4m3 nearest(float value) {
    const float size = fminf(fabsf(value), 448);
    const int exponent = size < 0x1p-6F ? -6 : ilogbf(size);
    // A mantissa that rounds up to 16 carries into the exponent by itself.
    const int code = 8 * (exponent + 6) + static_cast<int>(rintf(ldexpf(size, 3 - exponent)));
    return {static_cast<uint8_t>(value < 0 ? 0x80 + code : code)};
  }

  KZOO_HD operator float() const {
    const int exponent = bits >> 3 & 15;
    const int mantissa = bits & 7;
    if (exponent == 15 && mantissa == 7) return NAN;
    const float size = exponent == 0 ? static_cast<float>(mantissa) * 0x1p-9F
                                     : static_cast<float>((8 + mantissa) << exponent) * 0x1p-10F;
    return bits >= 0x80 ? -size : size;
  }
};

}  // namespace kzoo::reference
