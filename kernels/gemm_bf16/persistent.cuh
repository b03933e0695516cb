// The bf16 product with blocks that stay on their multiprocessors and take tile after tile.
#pragma once

#include "common/tile_scheduler.cuh"
#include "gemm_bf16/steps.cuh"

#ifndef DEFER_STORES
#define DEFER_STORES 1
#endif

namespace kzoo::gemm {

// begin: deferred-stores
// A consumer warp's finished rows, which wait in registers to be stored a box at a time.
template <int kCount>
class FinishedRows {
 public:
  __device__ void take(const float (&sums)[kCount], Index3 place) {
    rows_.round(sums);
    place_ = place;
    next_ = 0;
  }

  // Registers cannot be indexed at run time, so this picks among unrolled copies.
  __device__ void store_next(OutputStage& stage, const CUtensorMap& map) {
    if (next_ == kBoxes) return;
#pragma unroll
    for (int i = 0; i < kBoxes; ++i) {
      if (i == next_) stage.store_box(rows_, i, map, place_);
    }
    ++next_;
  }

  __device__ void store_rest(OutputStage& stage, const CUtensorMap& map) {
    while (next_ < kBoxes) store_next(stage, map);
  }

 private:
  static constexpr int kBoxes = RoundedRows<kCount>::kBoxes;
  RoundedRows<kCount> rows_;
  Index3 place_;
  int next_ = kBoxes;
};
// end: deferred-stores

// begin: persistent-loop
template <class T>
__global__ void __launch_bounds__(T::kThreads, 1)
    multiply_tiles(const __grid_constant__ Maps maps, int m, int n, int steps) {
  auto& pipeline = dynamic_shared<Pipeline<T>>();
  TileScheduler<T, OneGroup> scheduler({m}, n);

  // The ring runs on from one tile to the next, so it never has to fill from empty.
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
    FinishedRows<T::kColumns / 2> finished;
    OutputStage& stage = pipeline.output[warp];
    for (Tile tile; scheduler.next(tile);) {
      // The last tile is stored during this one's first steps, with the tensor cores at work.
      multiply_steps(pipeline, at, warp, steps, sums, [&] { finished.store_next(stage, maps.d); });
      finished.store_rest(stage, maps.d);
      finished.take(sums, {tile.column, tile.row + warp * kOutputBoxRows});
      if (!DEFER_STORES) finished.store_rest(stage, maps.d);
    }
    finished.store_rest(stage, maps.d);
  };
  pipeline.run_roles(produce, consume);
}
// end: persistent-loop

template <int kClusterBlocks>
cudaError_t multiply_persistently(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                  int m, int n, int k, cudaStream_t stream) {
  using T = Tiling</*consumers*/ 2, /*columns*/ 256, /*stages*/ 4, kClusterBlocks>;
  Maps maps;
  KZOO_TRY(make_maps<T>(&maps, a, b, d, m, n, k));
  return launch_persistent<T>(multiply_tiles<T>, count_tiles<T>(m, n), sizeof(Pipeline<T>), stream,
                              maps, m, n, ceil_div(k, kStepDepth));
}

}  // namespace kzoo::gemm
