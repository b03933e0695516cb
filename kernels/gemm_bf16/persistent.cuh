// The bf16 product with blocks that stay on their multiprocessors and take tile after tile.
#pragma once

#include "common/tile_scheduler.cuh"
#include "gemm_bf16/steps.cuh"

#ifndef STAGES
#define STAGES 4
#endif

namespace kzoo::gemm {

// begin: persistent-loop
template <class T>
__global__ void __launch_bounds__(T::kThreads, 1)
    multiply_tiles(const __grid_constant__ Maps maps, int m, int n, int steps) {
  auto& pipeline = dynamic_shared<Pipeline<T>>();
  TileScheduler<T, OneGroup> scheduler({m}, n);

  // The ring runs on from one tile to the next, which therefore loads during this one's epilogue.
  typename Pipeline<T>::Cursor at;
  const auto produce = [&] {
    for (Tile tile; scheduler.next(tile);) {
      for (int step = 0; step < steps; ++step, at.advance()) {
        pipeline.fill(at, maps, tile, step * kStepDepth);
      }
    }
  };
  const auto consume = [&](int warp) {
    float sums[T::kColumns / 2];
    for (Tile tile; scheduler.next(tile);) {
      multiply_steps(pipeline, at, warp, steps, sums);
      pipeline.store(sums, maps, tile, warp);
    }
  };
  pipeline.run_roles(produce, consume);
}
// end: persistent-loop

template <int kClusterBlocks>
cudaError_t multiply_persistently(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                  int m, int n, int k, cudaStream_t stream) {
  using T = Tiling</*consumers*/ 2, /*columns*/ 256, STAGES, kClusterBlocks>;
  Maps maps;
  KZOO_TRY(make_maps<T>(&maps, a, b, d, m, n, k));
  return launch_persistent<T>(multiply_tiles<T>, count_tiles<T>(m, n), sizeof(Pipeline<T>), stream,
                              maps, m, n, ceil_div(k, kStepDepth));
}

}  // namespace kzoo::gemm
