#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference::rmsnorm {

struct Problem {
  Bf16* x;
  Bf16* weight;
  float eps;
  Bf16* y;
  int64_t rows;
  int64_t hidden;
};

// Every batch mixes these kinds of row, since plain noise forgives many wrong kernels.
enum class Row { kNoise, kDrift, kSpikeFirst, kSpikeLast, kNearEps, kLarge, kCount };

KZOO_HD inline float draw(Row kind, int64_t column, int64_t hidden, float noise) {
  switch (kind) {
    case Row::kDrift:  // any part of the row has another mean square than the whole
      return noise + 8 * static_cast<float>(column) / static_cast<float>(hidden) - 1;
    case Row::kSpikeFirst:
      return column == 0 ? 60 + noise : noise;
    case Row::kSpikeLast:
      return column == hidden - 1 ? noise - 60 : noise;
    case Row::kNearEps:  // eps matters, and so does its place inside the root
      return noise * 1e-3F;
    case Row::kLarge:  // the squares overflow fp16
      return noise * 1e3F;
    default:
      return noise;
  }
}

template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(p.rows * p.hidden, [=] KZOO_HD(int64_t i) {
    const auto kind = Row(random.stream(0).below(i / p.hidden, int64_t(Row::kCount)));
    p.x[i] = Bf16::nearest(draw(kind, i % p.hidden, p.hidden, random.stream(1).normal(i)));
  });
  run.each(p.hidden, [=] KZOO_HD(int64_t i) {
    p.weight[i] = Bf16::nearest(0.5F + random.stream(2).normal(i));
  });
}

template <class Run>
void check(Problem p, Run& run) {
  auto* root_mean_square = run.template scratch<double>(p.rows);
  run.each(p.rows, [=] KZOO_HD(int64_t row) {
    double squares = 0;
    for (int64_t i = row * p.hidden; i < (row + 1) * p.hidden; ++i) {
      squares += double{p.x[i]} * double{p.x[i]};
    }
    root_mean_square[row] = sqrt(squares / static_cast<double>(p.hidden) + p.eps);
  });
  run.expect(p.y, p.rows * p.hidden, [=] KZOO_HD(int64_t i) {
    return Expected{double{p.x[i]} * p.weight[i % p.hidden] / root_mean_square[i / p.hidden]};
  });
}

}  // namespace kzoo::reference::rmsnorm
