// Cluster statistics the direct way: a warp for each row, atomics for every sum, and a fresh
// reading of the vectors for each step that needs a distance.
#include "common/launch.cuh"
#include "common/reduce.cuh"
#include "common/vectors.cuh"

namespace {

using namespace kzoo;

constexpr int kWarps = 8;

struct Job {
  Rows x;
  const int32_t* start;
  int rows, clusters;
  float threshold;
  float *centroid, *distance, *stats;
  int32_t *counts, *degenerate;
  double* moments;  // the sums of each cluster's distances, and of their squares

  __device__ int size(int cluster) const { return start[cluster + 1] - start[cluster]; }

  __device__ float distance_of(int row, int64_t cluster) const {
    float dot = 0, squares = 0;
    for (int i = threadIdx.x; i < x.dim(); i += kWarpSize) {
      const float c = centroid[cluster * x.dim() + i];
      dot += c * x.at(row, i);
      squares += c * c;
    }
    return fminf(fmaxf(1 - warp_sum(dot) / sqrtf(warp_sum(squares)), 0), 2);
  }
};

enum class Step { kSum, kMeasure, kCount };

__global__ void for_rows(Job job, Step step) {
  const int row = blockIdx.x * kWarps + threadIdx.y;
  if (row >= job.rows) return;
  const int64_t cluster = find_part(job.start, job.clusters, row);
  if (step == Step::kSum) {
    for (int i = threadIdx.x; i < job.x.dim(); i += kWarpSize)
      atomicAdd(job.centroid + cluster * job.x.dim() + i, job.x.at(row, i));
    return;
  }
  const float r = job.degenerate[cluster] ? 0 : job.distance_of(row, cluster);
  float* stats = job.stats + 3 * cluster;
  if (threadIdx.x > 0) return;
  if (step == Step::kMeasure) {
    job.distance[row] = r;
    atomicAdd(job.moments + 2 * cluster, r);
    atomicAdd(job.moments + 2 * cluster + 1, double{r} * r);
    atomicMax(reinterpret_cast<int*>(stats + 2), __float_as_int(r));
  } else if (!job.degenerate[cluster]) {
    if (r > stats[0] + 2 * stats[1]) atomicAdd(job.counts + 2 * cluster, 1);
    if (r > job.threshold) atomicAdd(job.counts + 2 * cluster + 1, 1);
  }
}

// A warp for each cluster.
__global__ void divide_sums(Job job) {
  float* centroid = job.centroid + int64_t{blockIdx.x} * job.x.dim();
  const int size = job.size(blockIdx.x);
  float squares = 0;
  for (int i = threadIdx.x; i < job.x.dim(); i += kWarpSize) {
    centroid[i] = size < 2 ? 0 : centroid[i] / size;
    squares += centroid[i] * centroid[i];
  }
  job.degenerate[blockIdx.x] = warp_sum(squares) < 1e-12f;
}

__global__ void divide_moments(Job job) {
  const int cluster = blockIdx.x, size = max(job.size(cluster), 1);
  const double mean = job.moments[2 * cluster] / size;
  job.stats[3 * cluster] = mean;
  job.stats[3 * cluster + 1] = sqrt(fmax(job.moments[2 * cluster + 1] / size - mean * mean, 0.0));
}

}  // namespace

extern "C" size_t cluster_centroid_stats_workspace_bytes(int64_t rows, int64_t dim,
                                                         int64_t clusters, int64_t max_rows) {
  return 2 * clusters * sizeof(double);
}

extern "C" cudaError_t cluster_centroid_stats(const __half* x, const int32_t* start,
                                              float threshold, float* centroid, float* distance,
                                              float* stats, int32_t* counts, int32_t* degenerate,
                                              int64_t rows, int64_t dim, int64_t clusters,
                                              int64_t max_rows, void* workspace,
                                              cudaStream_t stream) {
  if (rows > (1 << 30) || clusters > (1 << 24)) return cudaErrorNotSupported;
  const Job job{Rows(x, dim),
                start,
                int(rows),
                int(clusters),
                threshold,
                centroid,
                distance,
                stats,
                counts,
                degenerate,
                static_cast<double*>(workspace)};
  KZOO_TRY(cudaMemsetAsync(centroid, 0, clusters * dim * sizeof(float), stream));
  KZOO_TRY(cudaMemsetAsync(stats, 0, clusters * 3 * sizeof(float), stream));
  KZOO_TRY(cudaMemsetAsync(counts, 0, clusters * 2 * sizeof(int32_t), stream));
  KZOO_TRY(cudaMemsetAsync(workspace, 0, clusters * 2 * sizeof(double), stream));

  const dim3 blocks(ceil_div<int>(rows, kWarps)), threads(kWarpSize, kWarps);
  for_rows<<<blocks, threads, 0, stream>>>(job, Step::kSum);
  divide_sums<<<clusters, kWarpSize, 0, stream>>>(job);
  for_rows<<<blocks, threads, 0, stream>>>(job, Step::kMeasure);
  divide_moments<<<clusters, 1, 0, stream>>>(job);
  for_rows<<<blocks, threads, 0, stream>>>(job, Step::kCount);
  return cudaGetLastError();
}
