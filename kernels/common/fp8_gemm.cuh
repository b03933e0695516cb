// The FP8 product with block scales, for one matrix of weights or for a group of them.
#pragma once

#include <cuda_fp8.h>

#include "common/tile_scheduler.cuh"

namespace kzoo::gemm {

// One scale covers this much depth, which is exactly one stage, and this many columns.
constexpr int kScaleBlock = kSwizzleBytes;

struct Fp8Product {
  const __nv_fp8_e4m3* a;  // [m, k]
  const float* a_scale;    // [k / 128, m rounded up to a multiple of 4]
  const __nv_fp8_e4m3* b;  // [groups, n, k]
  const float* b_scale;    // [groups, n / 128, k / 128]
  __nv_bfloat16* d;        // [m, n]
  int64_t m, n, k, groups;

  bool supported() const {
    return std::min({m, n, k, groups}) > 0 && std::max({m, n, k, groups}) <= 1 << 20 &&
           n % kScaleBlock == 0 && k % kScaleBlock == 0;
  }
};

template <class T>
struct Fp8Shared {
  Pipeline<T> pipeline;
  float row_scales[T::kStages][T::kRows];
};

// A consumer warp's share of one tile. It is taken in parts of at most 128 columns: each has one
// weight scale, and a scratch accumulator for all 256 would not fit beside the lasting one.
template <class T>
__device__ void multiply_fp8_tile(Fp8Shared<T>& shared, typename Pipeline<T>::Cursor& at,
                                  const Maps& maps, const float* b_scale, Tile tile, int n,
                                  int steps, int warp) {
  constexpr int kPartColumns = T::kColumns < kScaleBlock ? T::kColumns : kScaleBlock;
  constexpr int kParts = T::kColumns / kPartColumns;
  Pipeline<T>& pipeline = shared.pipeline;

  // Each weight scale is fetched a step ahead of its use.
  const float* weight_scales[kParts];
  float next_scale[kParts];
#pragma unroll
  for (int part = 0; part < kParts; ++part) {
    const int column = min(tile.column + part * kPartColumns, n - 1);
    weight_scales[part] =
        b_scale + (int64_t{tile.group} * (n / kScaleBlock) + column / kScaleBlock) * steps;
    next_scale[part] = __ldg(weight_scales[part]);
  }

  // begin: two-level-accumulation
  float sums[kParts][kPartColumns / 2] = {};
  float scratch[kPartColumns / 2];
  for (int step = 0; step < steps; ++step, at.advance()) {
    pipeline.ring.wait_until_full(at);
    const float upper = shared.row_scales[at.stage][wgmma::thread_row()];
    const float lower = shared.row_scales[at.stage][wgmma::thread_row() + 8];
    const wgmma::Descriptor a = pipeline.rows_of_a(at, warp);
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      // The tensor cores sum one block of unscaled products into the scratch accumulator.
      const wgmma::Descriptor b(pipeline.b[at.stage].rows[part * kPartColumns]);
      wgmma::begin_products(scratch);
#pragma unroll
      for (int i = 0; i < wgmma::kSlices; ++i)
        wgmma::multiply_e4m3(scratch, a.slice(i), b.slice(i), i > 0);
      wgmma::commit();
      const float scales[2] = {upper * next_scale[part], lower * next_scale[part]};
      next_scale[part] = __ldg(weight_scales[part] + min(step + 1, steps - 1));
      wgmma::wait_for<0>(scratch);
      if (part == kParts - 1) pipeline.ring.release(at);  // the row scales were read above

        // Ordinary multiply-adds scale it into the lasting one, in full fp32. Meanwhile the other
        // warpgroup has the tensor cores.
#pragma unroll
      for (int i = 0; i < kPartColumns / 2; ++i) sums[part][i] += scales[i % 4 / 2] * scratch[i];
    }
  }
  // end: two-level-accumulation

#pragma unroll
  for (int part = 0; part < kParts; ++part)
    pipeline.store(sums[part], maps, tile, warp, part * kPartColumns);
}

template <class T, class Groups>
__global__ void __launch_bounds__(T::kThreads, 1)
    multiply_fp8_tiles(const __grid_constant__ Maps maps,
                       const __grid_constant__ CUtensorMap a_scale, const float* b_scale,
                       Groups groups, int n, int steps) {
  auto& shared = dynamic_shared<Fp8Shared<T>>();
  TileScheduler<T, Groups> scheduler(groups, n);
  typename Pipeline<T>::Cursor at;

  // begin: scales-with-stage
  // The row scales are stored with rows contiguous, so a stage's share is one more small copy.
  const auto produce = [&] {
    // Low tiles serve few rows, for which B is read about once and should not displace A.
    const ptx::L2Policy b_policy =
        T::kRows == wgmma::kRows ? ptx::evict_first() : ptx::evict_normal();
    for (Tile tile; scheduler.next(tile);) {
      for (int step = 0; step < steps; ++step, at.advance()) {
        Mbarrier& full = shared.pipeline.fill(at, maps, tile, step * kScaleBlock,
                                              sizeof shared.row_scales[0], b_policy);
        ptx::tma_load(shared.row_scales[at.stage], a_scale, {tile.row, step}, full);
      }
    }
  };
  // end: scales-with-stage
  const auto consume = [&](int warp) {
    for (Tile tile; scheduler.next(tile);)
      multiply_fp8_tile(shared, at, maps, b_scale, tile, n, steps, warp);
  };
  shared.pipeline.run_roles(produce, consume);
}

// `tiles` bounds the number of tiles from above, and only limits the number of blocks.
template <class T, class Groups>
cudaError_t multiply_fp8(const Fp8Product& p, Groups groups, int64_t tiles, cudaStream_t stream) {
  const int steps = p.k / kScaleBlock;
  Maps maps;
  CUtensorMap a_scale;
  KZOO_TRY(make_maps<T>(&maps, p.a, p.b, p.d, p.m, p.n, p.k, p.groups));
  KZOO_TRY(
      make_tensor_map(&a_scale, p.a_scale, {ceil_div<int>(p.m, 4) * 4, steps, 1}, T::kRows, 1));
  return launch_persistent<T>(multiply_fp8_tiles<T, Groups>, tiles, sizeof(Fp8Shared<T>), stream,
                              maps, a_scale, p.b_scale, groups, p.n, steps);
}

}  // namespace kzoo::gemm
