// The statistics of all pairs on the fp32 units. A few blocks share each cluster's rows of tiles.
#include "cluster_pairwise_stats/tally.cuh"
#include "common/launch.cuh"
#include "common/simple_product.cuh"
#include "common/vectors.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::pairs;

constexpr int kBlocksPerCluster = 16;

__global__ void __launch_bounds__(kSimpleTile* kSimpleTile)
    tally_pairs(Rows x, const int32_t* start, float duplicate_distance, Totals* totals) {
  __shared__ uint32_t bins[kBins];
  const int thread = threadIdx.y * kSimpleTile + threadIdx.x, end = start[blockIdx.x + 1];
  if (thread < kBins) bins[thread] = 0;
  Tally tally;
  for (int top = start[blockIdx.x] + blockIdx.y * kSimpleTile; top < end;
       top += kBlocksPerCluster * kSimpleTile) {
    for (int left = top; left < end; left += kSimpleTile) {
      const float dot = simple_product(
          0, x.dim(), [&](int row, int i) { return x.at(min(top + row, end - 1), i); },
          [&](int row, int i) { return x.at(min(left + row, end - 1), i); });
      const int first = top + threadIdx.y, second = left + threadIdx.x;
      if (first < second && second < end) tally.add(dot, to_units(duplicate_distance), bins);
    }
    tally.flush(bins, thread, kSimpleTile * kSimpleTile, totals[blockIdx.x]);
  }
}

}  // namespace

extern "C" size_t cluster_pairwise_stats_workspace_bytes(int64_t rows, int64_t dim,
                                                         int64_t clusters, int64_t max_rows) {
  return clusters * sizeof(Totals);
}

extern "C" cudaError_t cluster_pairwise_stats(const __half* x, const int32_t* start,
                                              float duplicate_distance, float* stats, float* median,
                                              int64_t* duplicates, int32_t* degenerate,
                                              int64_t rows, int64_t dim, int64_t clusters,
                                              int64_t max_rows, void* workspace,
                                              cudaStream_t stream) {
  if (!supported(rows, clusters, max_rows)) return cudaErrorNotSupported;
  auto* totals = static_cast<Totals*>(workspace);
  KZOO_TRY(cudaMemsetAsync(totals, 0, clusters * sizeof(Totals), stream));
  tally_pairs<<<dim3(clusters, kBlocksPerCluster), dim3(kSimpleTile, kSimpleTile), 0, stream>>>(
      Rows(x, dim), start, duplicate_distance, totals);
  summarise<<<ceil_div<int>(clusters, kWarpSize), kWarpSize, 0, stream>>>(
      totals, start, clusters, stats, median, duplicates, degenerate);
  return cudaGetLastError();
}
