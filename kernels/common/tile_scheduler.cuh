// Deals the tiles of one or several matrix products out to persistent blocks.
#pragma once

#include <algorithm>

#include "common/gemm_pipeline.cuh"

#ifndef BAND_ROWS
#define BAND_ROWS 2048
#endif

namespace kzoo::gemm {

// The rows of a plain product.
struct OneGroup {
  int rows;

  __device__ int groups() const { return 1; }
  __device__ int first_row(int) const { return 0; }
  __device__ int row_count(int) const { return rows; }
};

// begin: tile-scheduler
// Numbers the tiles of all groups in one sequence, of which cluster c takes c, c + clusters and so
// on. Every role of a block runs its own copy, so none has to tell another what comes next.
template <class T, class Groups>
class TileScheduler {
 public:
  __device__ TileScheduler(Groups groups, int columns)
      : groups_(groups), tile_columns_(ceil_div(columns, T::kColumns)) {}

  __device__ bool next(Tile& tile) {
    // Pass over the groups whose tiles all come before ours. An empty group has none.
    int tile_rows = 0;
    for (;; ++group_) {
      if (group_ == groups_.groups()) return false;
      tile_rows = ceil_div(groups_.row_count(group_), kClusterRows);
      if (index_ < tile_rows * tile_columns_) break;
      index_ -= tile_rows * tile_columns_;
    }

    // Go down a band of rows before going right. The tiles in progress then form a rough square,
    // which needs the fewest rows of A and of B in L2.
    const int band = index_ / (kBand * tile_columns_);
    const int in_band = index_ % (kBand * tile_columns_);
    const int height = min(kBand, tile_rows - band * kBand);
    const int first = groups_.first_row(group_);

    // A block whose rows lie past the end still takes part, since its partner needs its share of B.
    const int row =
        (band * kBand + in_band % height) * kClusterRows + blockIdx.x % T::kCluster * T::kRows;
    tile = {first + row, in_band / height * T::kColumns, group_, first + groups_.row_count(group_)};
    index_ += gridDim.x / T::kCluster;
    return true;
  }

 private:
  static constexpr int kClusterRows = T::kCluster * T::kRows;
  static constexpr int kBand = ceil_div(BAND_ROWS, kClusterRows);

  Groups groups_;
  int tile_columns_;
  int group_ = 0;
  int index_ = blockIdx.x / T::kCluster;  // among the tiles of group_ and later ones
};
// end: tile-scheduler

// How many tiles a product has, counting those of a cluster as one.
template <class T>
int64_t count_tiles(int64_t m, int64_t n) {
  return ceil_div<int64_t>(m, T::kCluster * T::kRows) * ceil_div<int64_t>(n, T::kColumns);
}

// Launches a block on each multiprocessor, or fewer if there are fewer tiles.
template <class T, class Kernel, class... Arguments>
cudaError_t launch_persistent(Kernel kernel, int64_t tiles, size_t shared_bytes,
                              cudaStream_t stream, const Arguments&... arguments) {
  int multiprocessors = 0;
  KZOO_TRY(count_multiprocessors(&multiprocessors));
  const unsigned clusters = std::min<int64_t>(tiles, multiprocessors / T::kCluster);
  return Launch{clusters * T::kCluster, T::kThreads, stream, shared_bytes, T::kCluster}(
      kernel, arguments...);
}

}  // namespace kzoo::gemm
