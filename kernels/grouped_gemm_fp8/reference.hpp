#pragma once

#include "common/reference/fp8.hpp"
#include "common/reference/ragged.hpp"

namespace kzoo::reference::grouped_gemm_fp8 {

constexpr int32_t kSegmentRows = 128;

struct Problem {
  E4m3* a;
  float* a_scale;
  E4m3* b;
  float* b_scale;
  int32_t* start;
  int32_t* count;
  Bf16* d;
  int64_t experts;
  int64_t rows;
  int64_t tokens;
  int64_t max_tokens;
  int64_t n;
  int64_t k;

  [[nodiscard]] KZOO_HD int64_t blocks() const { return k / kScaleBlock; }
};

// The expert that owns each row, or -1.
template <class Run>
int64_t* find_owners(Problem p, Run& run) {
  auto* owner = run.template scratch<int64_t>(p.rows);
  run.each(p.rows, [=] KZOO_HD(int64_t row) {
    owner[row] = -1;
    for (int64_t g = 0; g < p.experts; ++g) {
      if (row >= p.start[g] && row < p.start[g] + p.count[g]) owner[row] = g;
    }
  });
  return owner;
}

template <class Run>
void generate(Problem p, Random random, Run& run) {
  // Half the time the experts have fixed slots, if those fit. Otherwise their segments are packed.
  run.each(1, [=] KZOO_HD(int64_t) {
    split_unevenly(p.count, p.experts, p.tokens, 0, p.max_tokens, random.stream(4));
    const auto slot = static_cast<int32_t>(p.rows / p.experts / kSegmentRows * kSegmentRows);
    const bool slotted = slot >= p.max_tokens && random.stream(5).below(0, 2) == 0;
    int32_t next = 0;
    for (int64_t g = 0; g < p.experts; ++g) {
      p.start[g] = next;
      next += slotted ? slot : (p.count[g] + kSegmentRows - 1) / kSegmentRows * kSegmentRows;
    }
  });
  generate_codes(p.a, p.rows * p.k, random.stream(0), run);
  generate_codes(p.b, p.experts * p.n * p.k, random.stream(1), run);
  generate_scales(p.a_scale, p.blocks() * p.rows, random.stream(2), run);
  generate_scales(p.b_scale, p.experts * p.n / kScaleBlock * p.blocks(), random.stream(3), run);

  // A row that nobody owns must not reach any result.
  const int64_t* owner = find_owners(p, run);
  run.each(p.blocks() * p.rows, [=] KZOO_HD(int64_t i) {
    if (owner[i % p.rows] < 0) p.a_scale[i] = NAN;
  });
}

template <class Run>
void check(Problem p, Run& run) {
  const int64_t* owner = find_owners(p, run);
  const auto a_at = [=] KZOO_HD(int64_t row, int64_t i) {
    return double{p.a[row * p.k + i]} * p.a_scale[i / kScaleBlock * p.rows + row];
  };
  const auto b_at = [=] KZOO_HD(int64_t expert, int64_t column, int64_t i) {
    const int64_t row = expert * p.n + column;
    return double{p.b[row * p.k + i]} * p.b_scale[row / kScaleBlock * p.blocks() + i / kScaleBlock];
  };
  const Product product = multiply(run, {p.rows, p.n, p.k, p.experts}, a_at, b_at,
                                   [=] KZOO_HD(int64_t row) { return owner[row]; });
  run.expect(p.d, p.rows * p.n, [=] KZOO_HD(int64_t i) {
    const int64_t expert = owner[i / p.n];
    if (expert < 0) return Expected::anything();
    return with_typical_scale(product.at(i / p.n, i % p.n, expert), p.k);
  });
}

}  // namespace kzoo::reference::grouped_gemm_fp8
