// What the references of the attention operators share.
#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference {

constexpr int64_t kHeadDim = 128;

// Heads of noise, of which one in `outlier_one_in` is `outlier` times as large. Scores stay below
// 350, so the references take exponentials and their squares in fp64 with no maximum subtracted.
KZOO_HD inline Bf16 head_noise(Random random, int64_t i, int64_t outlier_one_in, float outlier) {
  const bool large = random.stream(0).below(i / kHeadDim, outlier_one_in) == 0;
  return Bf16::nearest(random.stream(1).normal(i) * (large ? outlier : 1));
}

// Some rows of weights are then nearly flat, some have a few peaks, and a few overflow an fp32
// exponential unless their maximum is subtracted.
KZOO_HD inline Bf16 query_noise(Random random, int64_t i) { return head_noise(random, i, 4, 5); }
KZOO_HD inline Bf16 key_noise(Random random, int64_t i) { return head_noise(random, i, 512, 7); }

KZOO_HD inline double attention_weight(double dot) { return exp(dot / sqrt(double{kHeadDim})); }

// One query's sums over some of its keys.
struct AttentionSums {
  double weighted[kHeadDim];
  double weights;
  double squared_weights;
};

// Rounding the weights to bf16 gives each term an independent error in proportion to its size. The
// values are unit noise, of which this is a generous size.
KZOO_HD inline double rounding_scale(double sum_of_squared_weights, double sum_of_weights) {
  return 4 * sqrt(sum_of_squared_weights) / sum_of_weights;
}

}  // namespace kzoo::reference
