// The statistics of all pairs within each cluster, on the tensor cores. No distance is ever stored.
#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "cluster_pairwise_stats/tally.cuh"
#include "common/launch.cuh"
#include "common/tile_dots.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::pairs;
using Tiles = TileDots</*rows*/ 128, /*stages*/ 3>;

constexpr int kTile = Tiles::kTileRows;
constexpr int kPlanThreads = 1024;

struct Shared {
  Tiles tiles;
  uint32_t bins[kBins];
};

// begin: tile-pairs
// One block numbers the pairs of tiles, on or above the diagonal, of all clusters in turn.
__global__ void number_tile_pairs(const int32_t* start, int clusters, int32_t* first_pair) {
  int before = 0;
  for (int cluster = threadIdx.x; cluster - int(threadIdx.x) <= clusters; cluster += kPlanThreads) {
    const int tiles = cluster < clusters ? ceil_div(start[cluster + 1] - start[cluster], kTile) : 0;
    int first, total;
    cub::BlockScan<int, kPlanThreads>().ExclusiveSum(tiles * (tiles + 1) / 2, first, total);
    if (cluster <= clusters) first_pair[cluster] = before + first;
    before += total;
    __syncthreads();
  }
}

__global__ void __launch_bounds__(Tiles::kThreads)
    tally_tile_pairs(Rows x, const int32_t* start, const int32_t* first_pair, int clusters,
                     float duplicate_distance, Totals* totals) {
  auto& shared = portable_shared<Shared>();
  for (int bin = threadIdx.x; bin < kBins; bin += Tiles::kThreads) shared.bins[bin] = 0;

  for (int pair = blockIdx.x; pair < first_pair[clusters]; pair += gridDim.x) {
    // Column c of the triangle holds pairs c (c + 1) / 2 onwards. The root can be off by one.
    const int cluster = find_part(first_pair, clusters, pair);
    const int within = pair - first_pair[cluster];
    int column = sqrtf(2.0f * within);
    if (column * (column + 1) / 2 > within) --column;
    const int top = start[cluster] + (within - column * (column + 1) / 2) * kTile;
    const int left = start[cluster] + column * kTile;
    const int end = min(left + kTile, start[cluster + 1]);
    // end: tile-pairs

    Tally tally;
    const auto a_row = [&](int i) { return x[top + i]; };
    shared.tiles.run(end - top, a_row, x, left, end, [&](auto& dots) {
#pragma unroll
      for (int at = 0; at < dots.kOwnA * dots.kOwnB; ++at) {
        const int i = at / dots.kOwnB, j = at % dots.kOwnB;
        if (top + dots.a_row(i) < dots.b_row(j) && dots.b_row(j) < end)
          tally.add(dots.at(i, j), to_units(duplicate_distance), shared.bins);
      }
    });
    tally.flush(shared.bins, threadIdx.x, Tiles::kThreads, totals[cluster]);
  }
}

}  // namespace

extern "C" size_t cluster_pairwise_stats_workspace_bytes(int64_t rows, int64_t dim,
                                                         int64_t clusters, int64_t max_rows) {
  return clusters * sizeof(Totals) + (clusters + 1) * sizeof(int32_t);
}

extern "C" cudaError_t cluster_pairwise_stats(const __half* x, const int32_t* start,
                                              float duplicate_distance, float* stats, float* median,
                                              int64_t* duplicates, int32_t* degenerate,
                                              int64_t rows, int64_t dim, int64_t clusters,
                                              int64_t max_rows, void* workspace,
                                              cudaStream_t stream) {
  // Only the device knows how many tile pairs there are. This bounds them, and spare blocks just
  // end.
  const int64_t most_pairs =
      (rows / kTile + std::min(rows, clusters)) * (ceil_div<int64_t>(max_rows, kTile) + 1) / 2;
  if (!supported(rows, clusters, max_rows) || most_pairs > (1 << 30)) return cudaErrorNotSupported;
  auto* totals = static_cast<Totals*>(workspace);
  auto* first_pair = reinterpret_cast<int32_t*>(totals + clusters);

  KZOO_TRY(cudaMemsetAsync(totals, 0, clusters * sizeof(Totals), stream));
  number_tile_pairs<<<1, kPlanThreads, 0, stream>>>(start, clusters, first_pair);
  const Launch launch{unsigned(std::min<int64_t>(most_pairs, 1 << 16)), Tiles::kThreads, stream,
                      sizeof(Shared)};
  KZOO_TRY(launch(tally_tile_pairs, Rows(x, dim), start, first_pair, clusters, duplicate_distance,
                  totals));
  summarise<<<ceil_div<int>(clusters, kWarpSize), kWarpSize, 0, stream>>>(
      totals, start, clusters, stats, median, duplicates, degenerate);
  return cudaGetLastError();
}
