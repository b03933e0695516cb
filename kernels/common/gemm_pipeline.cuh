// What Hopper's matrix products share: a ring of operand tiles that one thread fills by TMA.
// Both operands have their depth contiguous, and a stage takes 128 bytes of it.
#pragma once

#include "common/epilogue.cuh"
#include "common/launch.cuh"
#include "common/wgmma.cuh"

namespace kzoo::gemm {

// A block has kConsumers warpgroups, each with 64 rows of the tile, and after them a producer. The
// blocks of a cluster have the same columns and consecutive rows.
template <int kConsumers, int kTileColumns, int kRingStages, int kClusterBlocks = 1>
struct Tiling {
  static constexpr int kRows = kConsumers * wgmma::kRows;
  static constexpr int kColumns = kTileColumns;
  static constexpr int kStages = kRingStages;
  static constexpr int kCluster = kClusterBlocks;
  static constexpr int kConsumerWarps = 4 * kConsumers;
  static constexpr int kThreads = (kConsumers + 1) * kWarpgroupSize;
  static constexpr int kProducerThread = kConsumers * kWarpgroupSize;
};

// One block's part of the output.
struct Tile {
  int row;
  int column;
  int group = 0;            // which of several B it uses
  int row_end = INT32_MAX;  // rows from here on belong to another group
};

struct Maps {
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap d;
};

// A is [m, k], B is [groups, n, k] and D is [m, n].
template <class T, class Element>
cudaError_t make_maps(Maps* maps, const Element* a, const Element* b, __nv_bfloat16* d, int m,
                      int n, int k, int groups = 1) {
  constexpr int kDepth = kSwizzleBytes / sizeof(Element);
  KZOO_TRY(make_tensor_map(&maps->a, a, {k, m, 1}, kDepth, T::kRows));
  KZOO_TRY(make_tensor_map(&maps->b, b, {k, n, groups}, kDepth, T::kColumns / T::kCluster));
  return make_output_map(&maps->d, d, {n, m, 1});
}

// A block's shared memory.
template <class T>
struct Pipeline {
  using Cursor = typename Ring<T::kStages, T::kCluster>::Cursor;

  SwizzledTile<T::kRows> a[T::kStages];
  SwizzledTile<T::kColumns> b[T::kStages];
  OutputStage output[T::kConsumerWarps];
  Ring<T::kStages, T::kCluster> ring;

  // All threads call this first.
  __device__ void start() {
    if (threadIdx.x == 0) ring.init(T::kConsumerWarps);
    T::kCluster > 1 ? ptx::sync_cluster() : __syncthreads();
  }

  // begin: fill-stage
  // Waits for a stage to be free, and starts to load the tile's operands from `depth` into it.
  // Gives the stage's barrier, which also expects `more_bytes` from the caller.
  __device__ Mbarrier& fill(Cursor at, const Maps& maps, Tile tile, int depth,
                            uint32_t more_bytes = 0, ptx::L2Policy b_policy = ptx::evict_normal()) {
    Mbarrier& full = ring.begin_filling(at, sizeof a[0] + sizeof b[0] + more_bytes);
    ptx::tma_load(&a[at.stage], maps.a, {depth, tile.row}, full);
    if constexpr (T::kCluster == 1) {
      ptx::tma_load(&b[at.stage], maps.b, {depth, tile.column, tile.group}, full, b_policy);
    } else {
      // begin: share-b
      // Each block loads its share of B for all of them, and expects the whole.
      const int share = ptx::rank_in_cluster() * (T::kColumns / T::kCluster);
      ptx::tma_multicast(b[at.stage].rows[share], maps.b, {depth, tile.column + share, tile.group},
                         full, T::kCluster);
      // end: share-b
    }
    return full;
  }
  // end: fill-stage

  // The rows of A that belong to a consumer warp's warpgroup.
  __device__ wgmma::Descriptor rows_of_a(Cursor at, int warp) const {
    return wgmma::Descriptor(a[at.stage].rows[warp / 4 * wgmma::kRows]);
  }

  // Stores a consumer warp's rows of the tile, from `column` on.
  template <int kCount>
  __device__ void store(const float (&values)[kCount], const Maps& maps, Tile tile, int warp,
                        int column = 0) {
    const int row = tile.row + warp * kOutputBoxRows;
    if (row < tile.row_end) output[warp].store(values, maps.d, {tile.column + column, row});
  }

  // begin: run-roles
  // Runs produce() in one thread and consume(warp) in the consumer warps. All threads call it.
  template <class Produce, class Consume>
  __device__ void run_roles(Produce produce, Consume consume) {
    // Three warpgroups start with 168 registers a thread, too few for the consumers' accumulators.
    constexpr bool kTradeRegisters = T::kThreads == 3 * kWarpgroupSize;
    start();
    if (const int warp = warp_index(); warp >= T::kConsumerWarps) {
      if constexpr (kTradeRegisters) ptx::shrink_registers<40>();
      if (threadIdx.x == T::kProducerThread) produce();
    } else {
      if constexpr (kTradeRegisters) ptx::grow_registers<232>();
      consume(warp);
      output[warp].finish();
    }
    // No block may end while another can still arrive at its barriers.
    if constexpr (T::kCluster > 1) ptx::sync_cluster();
  }
  // end: run-roles
};

}  // namespace kzoo::gemm
