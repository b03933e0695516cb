// Attention for one query of 128 channels, a key at a time, for the starters. It runs on any GPU.
#pragma once

#include "common/reduce.cuh"

namespace kzoo {

// One lane's four channels of a head. A warp holds the whole head.
using Channels = Pack<__nv_bfloat16, 4>;

class SimpleAttention {
 public:
  __device__ explicit SimpleAttention(Channels query) : query_(query) {}

  // Weights are kept relative to the largest score so far, so that none overflows.
  __device__ void add(Channels key, Channels value) {
    float dot = 0;
    for (int i = 0; i < Channels::kSize; ++i) dot += query_[i] * key[i];
    const float score = warp_sum(dot) * rsqrtf(kWarpSize * Channels::kSize);
    const float new_max = fmaxf(max_, score);
    const float shrink = __expf(max_ - new_max);
    const float weight = __expf(score - new_max);
    for (int i = 0; i < Channels::kSize; ++i)
      weighted_[i] = shrink * weighted_[i] + weight * value[i];
    sum_ = shrink * sum_ + weight;
    max_ = new_max;
  }

  // Zeros if there was no key.
  __device__ Channels output() const {
    return Channels::of([&](int i) { return sum_ > 0 ? weighted_[i] / sum_ : 0; });
  }

  __device__ float log_sum() const { return max_ + logf(sum_); }

 private:
  Channels query_;
  float weighted_[Channels::kSize] = {};
  float max_ = -INFINITY;
  float sum_ = 0;
};

}  // namespace kzoo
