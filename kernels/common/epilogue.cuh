// Writes a wgmma accumulator to global memory as bf16, through shared memory and TMA.
#pragma once

#include "common/tma.cuh"

namespace kzoo {
namespace ptx {

// Stores four 8 x 8 matrices of 16-bit values, each held by the warp as an accumulator's are.
// Lanes 8i to 8i + 7 give the addresses of the rows of matrix i.
__device__ inline void store_matrices(void* row, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
      "r"(a), "r"(b), "r"(c), "r"(d)
      : "memory");
}

}  // namespace ptx

constexpr int kOutputBoxRows = 16;     // those of one warp
constexpr int kOutputBoxColumns = 64;  // one swizzled row

inline cudaError_t make_output_map(CUtensorMap* map, const __nv_bfloat16* data, Index3 size) {
  return make_tensor_map(map, data, size, kOutputBoxColumns, kOutputBoxRows);
}

// begin: staged-epilogue
// One warp's staging area. Each warp stores its own 16 rows, so no warp waits for another.
struct OutputStage {
  SwizzledTile<kOutputBoxRows> boxes[2];

  // `at` is the place of the warp's first value. This returns while the stores are still under way.
  template <int kCount>
  __device__ void store(const float (&values)[kCount], const CUtensorMap& map, Index3 at) {
    constexpr int kValuesPerBox = kOutputBoxColumns / 2;
    constexpr int kBoxes = kCount / kValuesPerBox;
    const int lane = threadIdx.x % kWarpSize;
#pragma unroll
    for (int i = 0; i < kBoxes; ++i) {
      // The box's last store must have read it. Only the lane that issued that store can tell.
      SwizzledTile<kOutputBoxRows>& box = boxes[i % 2];
      if (lane == 0) ptx::wait_for_store_reads<kBoxes % 2 == 0 ? 1 : 0>();
      __syncwarp();
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        const float* v = values + i * kValuesPerBox + 8 * pair;
        ptx::store_matrices(box.chunk(lane % 16, 2 * pair + lane / 16), pack_bf16(v[0], v[1]),
                            pack_bf16(v[2], v[3]), pack_bf16(v[4], v[5]), pack_bf16(v[6], v[7]));
      }
      ptx::fence_for_tma();
      __syncwarp();
      if (lane == 0)
        ptx::tma_store(map, {at.column + i * kOutputBoxColumns, at.row, at.batch}, &box);
    }
  }

  // Call this before the block ends, while its shared memory is still its own.
  __device__ void finish() { ptx::wait_for_store_reads<0>(); }
};
// end: staged-epilogue

}  // namespace kzoo
