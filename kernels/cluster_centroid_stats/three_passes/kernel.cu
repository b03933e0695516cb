// Each cluster's centroid, and the statistics of its rows' distances from it. The vectors are read
// twice, and the third pass reads only the distances that the second has stored.
#include "common/cluster_passes.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::clusters;

constexpr int kThreads = 512;
constexpr float kLeastSquaredLength = 1e-12f;

// A block for each cluster. Its inverse length is zero if it is degenerate.
__global__ void find_centroids(Layout layout, const float* slots, int dim, float* centroid,
                               float* inverse_length, int32_t* degenerate) {
  const int cluster = blockIdx.x, size = layout.size(cluster);
  centroid += int64_t{cluster} * dim;
  float squares = 0;
  for (int i = threadIdx.x; i < dim; i += kThreads) {
    centroid[i] = size < 2 ? 0 : sum_slots(layout, cluster, slots, dim, i) / size;
    squares += centroid[i] * centroid[i];
  }
  squares = block_sum(squares);
  if (threadIdx.x > 0) return;
  degenerate[cluster] = squares < kLeastSquaredLength;
  inverse_length[cluster] = squares < kLeastSquaredLength ? 0 : 1 / sqrtf(squares);
}

struct StoreDistances {
  static constexpr bool kNeedsSquares = false;
  const float* vectors;
  const float* inverse_length;
  float* distance;
  int cluster = 0;

  __device__ bool is_wanted() const { return true; }
  __device__ void operator()(int row, float dot, float) const {
    const float scale = inverse_length[cluster];
    distance[row] = scale == 0 ? 0 : fminf(fmaxf(1 - dot * scale, 0), 2);
  }
};

// begin: from-stored-distances
// A block for each cluster. The deviation is taken about the finished mean, which does not cancel
// in a tight cluster as the mean of the squares would.
__global__ void summarise(Layout layout, const float* distance, const int32_t* degenerate,
                          float threshold, float* stats, int32_t* counts) {
  const int cluster = blockIdx.x;
  const int size = degenerate[cluster] ? 0 : layout.size(cluster);
  const auto sum_of = [&](auto term) {
    float sum = 0;
#pragma unroll 16
    for (int i = threadIdx.x; i < size; i += kThreads)
      sum += term(distance[layout.start[cluster] + i]);
    return sum_over_block(sum);
  };
  float own_max = 0;
  int own_far = 0;
  const float mean = sum_of([&](float r) {
                       own_max = fmaxf(own_max, r);
                       own_far += r > threshold;
                       return r;
                     }) /
                     max(size, 1);
  const float deviation =
      sqrtf(sum_of([&](float r) { return (r - mean) * (r - mean); }) / max(size, 1));
  const float outliers = sum_of([&](float r) { return r > mean + 2 * deviation ? 1.0f : 0.0f; });
  const float far = sum_over_block(own_far);
  const float largest = __uint_as_float(max_over_block(__float_as_uint(own_max)));
  if (threadIdx.x > 0) return;
  stats[3 * cluster] = mean, stats[3 * cluster + 1] = deviation, stats[3 * cluster + 2] = largest;
  counts[2 * cluster] = outliers, counts[2 * cluster + 1] = far;
}
// end: from-stored-distances

}  // namespace

extern "C" size_t cluster_centroid_stats_workspace_bytes(int64_t rows, int64_t dim,
                                                         int64_t clusters, int64_t max_rows) {
  return (Layout{nullptr, int(clusters), int(rows)}.slots() * dim + clusters) * sizeof(float);
}

extern "C" cudaError_t cluster_centroid_stats(const __half* x, const int32_t* start,
                                              float threshold, float* centroid, float* distance,
                                              float* stats, int32_t* counts, int32_t* degenerate,
                                              int64_t rows, int64_t dim, int64_t clusters,
                                              int64_t max_rows, void* workspace,
                                              cudaStream_t stream) {
  // Counts are summed as floats, which are exact up to 2^24.
  if (!supported(rows, dim, clusters) || max_rows > (1 << 24)) return cudaErrorNotSupported;
  const Rows vectors(x, dim);
  const Layout layout{start, int(clusters), int(rows)};
  auto* slots = static_cast<float*>(workspace);
  float* inverse_length = slots + layout.slots() * dim;

  sum_rows<<<layout.ranges(), sum_block(vectors), 0, stream>>>(vectors, layout, slots);
  find_centroids<<<clusters, kThreads, 0, stream>>>(layout, slots, dim, centroid, inverse_length,
                                                    degenerate);
  launch_dot_rows(vectors, layout, StoreDistances{centroid, inverse_length, distance}, stream);
  summarise<<<clusters, kThreads, 0, stream>>>(layout, distance, degenerate, threshold, stats,
                                               counts);
  return cudaGetLastError();
}
