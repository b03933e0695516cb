// Reductions across a warp and across a block, in a fixed order.
#pragma once

#include "common/pack.cuh"

namespace kzoo {

// begin: shuffle-sum
// Gives every lane the sum over the warp. All 32 lanes must call it.
__device__ inline float warp_sum(float value) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xFFFFFFFFu, value, distance);
  }
  return value;
}

// Gives every thread the sum over the block, with one barrier: each warp repeats the last step
// instead of waiting for a broadcast. The block must be whole warps. Put a barrier between calls.
__device__ inline float block_sum(float value) {
  __shared__ float warp_sums[kWarpSize];
  const int lane = threadIdx.x % kWarpSize;
  value = warp_sum(value);
  if (lane == 0) warp_sums[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  return warp_sum(lane < blockDim.x / kWarpSize ? warp_sums[lane] : 0.0f);
}
// end: shuffle-sum

// The same over the four neighbouring lanes that share a row of a tensor-core accumulator.
__device__ inline float quad_sum(float value) {
  value += __shfl_xor_sync(0xFFFFFFFFu, value, 1);
  return value + __shfl_xor_sync(0xFFFFFFFFu, value, 2);
}

__device__ inline float quad_max(float value) {
  value = fmaxf(value, __shfl_xor_sync(0xFFFFFFFFu, value, 1));
  return fmaxf(value, __shfl_xor_sync(0xFFFFFFFFu, value, 2));
}

}  // namespace kzoo
