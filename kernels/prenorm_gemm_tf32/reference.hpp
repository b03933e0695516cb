#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference::prenorm_gemm_tf32 {

struct Problem {
  Bf16* a;
  float* b;
  float* d;
  float* squares;
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t splits;

  // The depth at which a split begins.
  [[nodiscard]] KZOO_HD int64_t begin(int64_t split) const {
    const int64_t longer = k / 64 % splits;
    return 64 * (split * (k / 64 / splits) + (split < longer ? split : longer));
  }
};

// Rows of very different sizes, as they are before a normalisation.
template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(p.m * p.k, [=] KZOO_HD(int64_t i) {
    p.a[i] =
        Bf16::nearest(exp2f(4 * random.stream(0).normal(i / p.k)) * random.stream(1).normal(i));
  });
  run.each(p.n * p.k, [=] KZOO_HD(int64_t i) { p.b[i] = random.stream(2).normal(i); });
}

KZOO_HD inline double to_tf32(float value) {
  return same_bits<float>(same_bits<uint32_t>(value) & 0xFFFFE000U);
}

template <class Run>
void check(Problem p, Run& run) {
  run.expect(p.d, p.splits * p.m * p.n, [=] KZOO_HD(int64_t at) {
    const int64_t split = at / p.n / p.m;
    const Bf16* a = p.a + at / p.n % p.m * p.k;
    const float* b = p.b + at % p.n * p.k;
    double sum = 0;
    double a_squares = 0;
    double b_squares = 0;
    for (int64_t i = p.begin(split), end = p.begin(split + 1); i < end; ++i) {
      sum += a[i] * to_tf32(b[i]);
      a_squares += double{a[i]} * a[i];
      b_squares += double{b[i]} * b[i];
    }
    return Expected{sum, sqrt(a_squares * b_squares)};
  });
  run.expect(p.squares, p.splits * p.m, [=] KZOO_HD(int64_t at) {
    const Bf16* a = p.a + at % p.m * p.k;
    double sum = 0;
    for (int64_t i = p.begin(at / p.m), end = p.begin(at / p.m + 1); i < end; ++i)
      sum += double{a[i]} * a[i];
    return Expected{sum};
  });
}

}  // namespace kzoo::reference::prenorm_gemm_tf32
