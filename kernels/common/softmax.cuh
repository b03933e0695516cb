// The streaming softmax of one row, whose scores are spread over four neighbouring lanes.
#pragma once

#include "common/reduce.cuh"

namespace kzoo {
namespace ptx {

// 2 to the power x in one instruction, to about 2 ulp. Results below 2^-126 become zero.
__device__ inline float exp2_fast(float x) {
  float y;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}

}  // namespace ptx

// begin: streaming-softmax
// For heads of 128 values. Works in base 2, so that a weight costs one multiply-add and one ex2.
struct RunningSoftmax {
  static constexpr float kScale = 1.4426950409f / 11.313708499f;  // log2(e) / sqrt(128)

  float max = -INFINITY;  // of the raw scores so far
  float offset = 0;       // that maximum, scaled
  float sum = 0;          // of this lane's weights: lanes are combined only once, at the end

  // Takes this lane's largest new score. Gives the factor by which earlier results must shrink.
  __device__ float raise(float lane_max) {
    const float old_max = max;
    max = fmaxf(max, quad_max(lane_max));
    // While every score is masked, subtracting the maximum would give -inf + inf.
    offset = max == -INFINITY ? 0 : max * kScale;
    const float factor = ptx::exp2_fast(old_max * kScale - offset);
    sum *= factor;
    return factor;
  }

  __device__ float weigh(float score) {
    const float weight = ptx::exp2_fast(score * kScale - offset);
    sum += weight;
    return weight;
  }

  struct Totals {
    float normaliser;  // zero for a row that saw no key
    float log2_sum;    // of the exponentials of the scaled scores; -inf for such a row
  };

  __device__ Totals finish() const {
    const float total = quad_sum(sum);
    return {total > 0 ? 1 / total : 0, offset + log2f(total)};
  }
};
// end: streaming-softmax

}  // namespace kzoo
