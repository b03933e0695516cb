#pragma once

#include "common/reference/product.hpp"

namespace kzoo::reference::gemm_bf16 {

struct Problem {
  Bf16* a;
  Bf16* b;
  Bf16* d;
  int64_t m;
  int64_t n;
  int64_t k;
};

// Noise, whose sums cancel. One row of a in eight is too large for fp16, and one is too small.
template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(p.m * p.k, [=] KZOO_HD(int64_t i) {
    const int64_t kind = random.stream(0).below(i / p.k, 8);
    const float size = kind == 0 ? 0x1p17F : kind == 1 ? 0x1p-25F : 1;
    p.a[i] = Bf16::nearest(size * random.stream(1).normal(i));
  });
  run.each(p.n * p.k,
           [=] KZOO_HD(int64_t i) { p.b[i] = Bf16::nearest(random.stream(2).normal(i)); });
}

template <class Run>
void check(Problem p, Run& run) {
  const Product product = multiply(
      run, {p.m, p.n, p.k},
      [=] KZOO_HD(int64_t row, int64_t i) { return double{p.a[row * p.k + i]}; },
      [=] KZOO_HD(int64_t, int64_t column, int64_t i) { return double{p.b[column * p.k + i]}; },
      [] KZOO_HD(int64_t) { return 0; });
  run.expect(p.d, p.m * p.n, [=] KZOO_HD(int64_t i) { return product.at(i / p.n, i % p.n); });
}

}  // namespace kzoo::reference::gemm_bf16
