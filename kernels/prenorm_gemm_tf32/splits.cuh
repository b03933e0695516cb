// How the operator deals its depth out to the splits.
#pragma once

namespace kzoo::prenorm {

constexpr int kStepDepth = 64;

// The first step of a split. The first `steps % splits` of them have one step more than the rest.
__device__ inline int first_step(int split, int splits, int steps) {
  return split * (steps / splits) + min(split, steps % splits);
}

}  // namespace kzoo::prenorm
