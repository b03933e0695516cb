#pragma once

#include "common/reference/fp8.hpp"

namespace kzoo::reference::gemm_fp8 {

struct Problem {
  E4m3* a;
  float* a_scale;
  E4m3* b;
  float* b_scale;
  Bf16* d;
  int64_t m;
  int64_t n;
  int64_t k;

  [[nodiscard]] KZOO_HD int64_t blocks() const { return k / kScaleBlock; }
  [[nodiscard]] KZOO_HD int64_t padded_m() const { return (m + 3) / 4 * 4; }
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  generate_codes(p.a, p.m * p.k, random.stream(0), run);
  generate_codes(p.b, p.n * p.k, random.stream(1), run);
  generate_scales(p.a_scale, p.blocks() * p.padded_m(), random.stream(2), run);
  generate_scales(p.b_scale, p.n / kScaleBlock * p.blocks(), random.stream(3), run);
}

template <class Run>
void check(Problem p, Run& run) {
  const auto a_at = [=] KZOO_HD(int64_t row, int64_t i) {
    return double{p.a[row * p.k + i]} * p.a_scale[i / kScaleBlock * p.padded_m() + row];
  };
  const auto b_at = [=] KZOO_HD(int64_t, int64_t column, int64_t i) {
    return double{p.b[column * p.k + i]} *
           p.b_scale[column / kScaleBlock * p.blocks() + i / kScaleBlock];
  };
  const Product product =
      multiply(run, {p.m, p.n, p.k}, a_at, b_at, [] KZOO_HD(int64_t) { return 0; });
  run.expect(p.d, p.m * p.n, [=] KZOO_HD(int64_t i) {
    return with_typical_scale(product.at(i / p.n, i % p.n), p.k);
  });
}

}  // namespace kzoo::reference::gemm_fp8
