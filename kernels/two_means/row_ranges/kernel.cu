// Splits every cluster in two at once. Each round labels the rows with a warp for each, then sums
// the sides with a thread for each few dimensions. A cluster that has settled is not read again.
#include "common/cluster_passes.cuh"
#include "common/launch.cuh"
#include "two_means/rules.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::bisection;
using namespace kzoo::clusters;

constexpr int kThreads = 512;
constexpr int kNeverChanged = -2;

struct State {
  float offset;     // to be set against a row's product with the cluster's vector
  float total;      // the sum of squares about the centroid
  int last_change;  // the latest round in which a label changed
};

struct Job {
  Rows x;
  Layout layout;
  int32_t* label;
  float* centres;
  int32_t* sizes;
  float* ratio;
  int32_t* degenerate;
  float* vectors;  // one for each cluster
  float* slots;
  float* squared_distance;
  State* state;

  __device__ float* vector(int cluster) const { return vectors + int64_t{cluster} * x.dim(); }
  __device__ float* centre(int cluster, int side) const {
    return centres + (2 * int64_t{cluster} + side) * x.dim();
  }
};

// Makes value_at(i) the cluster's vector, from which the next pass measures distances.
template <class ValueAt>
__device__ void measure_from(const Job& job, int cluster, ValueAt value_at) {
  float squares = 0;
  for (int i = threadIdx.x; i < job.x.dim(); i += kThreads) {
    const float value = job.vector(cluster)[i] = value_at(i);
    squares += value * value;
  }
  squares = sum_over_block(squares);
  if (threadIdx.x == 0) job.state[cluster].offset = squares;
}

// begin: one-product-to-label
// A row is nearer the second centre if it lies beyond the plane between them. That takes one
// product, with their difference. Gives the squared distance between the centres.
__device__ float place_plane(const Job& job, int cluster) {
  float offset = 0, squared_gap = 0;
  for (int i = threadIdx.x; i < job.x.dim(); i += kThreads) {
    const float first = job.centre(cluster, 0)[i], second = job.centre(cluster, 1)[i];
    job.vector(cluster)[i] = second - first;
    offset += (second - first) * (second + first) / 2;
    squared_gap += (second - first) * (second - first);
  }
  offset = sum_over_block(offset);
  if (threadIdx.x == 0) job.state[cluster].offset = offset;
  return sum_over_block(squared_gap);
}
// end: one-product-to-label

struct Measure {
  static constexpr bool kNeedsSquares = true;
  const float* vectors;
  const State* state;
  float* squared_distance;
  int cluster = 0;

  __device__ bool is_wanted() const { return true; }
  __device__ void operator()(int row, float dot, float squares) const {
    squared_distance[row] = squares - 2 * dot + state[cluster].offset;
  }
};

// begin: skip-settled
// Every thread that changes a label stores the same round, so this needs no atomic. A block that
// reads last_change meanwhile sees this round or the one before, and goes on in both cases.
struct Relabel {
  static constexpr bool kNeedsSquares = false;
  const float* vectors;
  State* state;
  int32_t* label;
  int round;
  int cluster = 0;

  __device__ bool is_wanted() const { return state[cluster].last_change >= round - 1; }
  __device__ void operator()(int row, float dot, float) const {
    const int side = dot > state[cluster].offset;
    if (side == label[row]) return;
    label[row] = side;
    state[cluster].last_change = round;
  }
};

__global__ void __launch_bounds__(kSumThreads) sum_sides(Job job, int round) {
  job.layout.for_each_segment([&](int cluster, int begin, int end) {
    if (job.state[cluster].last_change != round) return;
    sum_segment<2>(
        job.x, begin, end, [&](int row) { return job.label[row]; },
        job.slots + int64_t(blockIdx.x + cluster) * 2 * job.x.dim());
  });
}
// end: skip-settled

// The remaining kernels have a block for each cluster.

__global__ void find_centroid(Job job) {
  const int cluster = blockIdx.x;
  measure_from(job, cluster, [&](int i) {
    return sum_slots(job.layout, cluster, job.slots, job.x.dim(), i) /
           max(job.layout.size(cluster), 1);
  });
}

// Makes the row that was measured as farthest the centre of one side.
__global__ void seed_side(Job job, int side) {
  const int cluster = blockIdx.x;
  uint64_t farthest = 0;
  float total = 0;
#pragma unroll 16
  for (int row = job.layout.start[cluster] + threadIdx.x, end = job.layout.start[cluster + 1];
       row < end; row += kThreads) {
    farthest = max(farthest, farthest_key(job.squared_distance[row], row));
    total += job.squared_distance[row];
  }
  const int seed = row_of(max_over_block(farthest));
  total = side == 0 ? sum_over_block(total) : job.state[cluster].total;
  const bool degenerate = total <= kLeastMeanSquare * job.layout.size(cluster);

  const auto value_at = [&](int i) {
    return job.centre(cluster, side)[i] = degenerate ? 0 : job.x.at(seed, i);
  };
  measure_from(job, cluster, value_at);
  if (side == 1) place_plane(job, cluster);
  if (threadIdx.x > 0) return;
  job.state[cluster].total = total;
  job.state[cluster].last_change = degenerate ? kNeverChanged : 0;
  job.degenerate[cluster] = degenerate;
  job.sizes[2 * cluster + side] = 0;
  job.ratio[cluster] = 0;
}

__global__ void move_centres(Job job, int round) {
  const int cluster = blockIdx.x, dim = job.x.dim();
  if (job.state[cluster].last_change != round) return;
  int own = 0;
#pragma unroll 16
  for (int row = job.layout.start[cluster] + threadIdx.x, end = job.layout.start[cluster + 1];
       row < end; row += kThreads)
    own += job.label[row];
  const int second = sum_over_block(own), first = job.layout.size(cluster) - second;

  // An empty side keeps its centre.
  for (int i = threadIdx.x; i < dim; i += kThreads) {
    if (first > 0)
      job.centre(cluster, 0)[i] = sum_slots(job.layout, cluster, job.slots, 2 * dim, i) / first;
    if (second > 0)
      job.centre(cluster, 1)[i] =
          sum_slots(job.layout, cluster, job.slots, 2 * dim, dim + i) / second;
  }
  const float squared_gap = place_plane(job, cluster);
  if (threadIdx.x > 0) return;
  job.sizes[2 * cluster] = first;
  job.sizes[2 * cluster + 1] = second;
  job.ratio[cluster] = remaining_ratio(first, second, squared_gap, job.state[cluster].total);
}

}  // namespace

extern "C" size_t two_means_workspace_bytes(int64_t rows, int64_t dim, int64_t clusters,
                                            int64_t max_rows) {
  const size_t slots = Layout{nullptr, int(clusters), int(rows)}.slots();
  return ((clusters + 2 * slots) * dim + rows) * sizeof(float) + clusters * sizeof(State);
}

extern "C" cudaError_t two_means(const __half* x, const int32_t* start, int32_t* label,
                                 float* centres, int32_t* sizes, float* ratio, int32_t* degenerate,
                                 int64_t rows, int64_t dim, int64_t clusters, int64_t max_rows,
                                 void* workspace, cudaStream_t stream) {
  // Sizes are summed as floats, which are exact up to 2^24.
  if (!supported(rows, dim, clusters) || max_rows > (1 << 24)) return cudaErrorNotSupported;
  Job job{Rows(x, dim), {start, int(clusters), int(rows)}, label, centres, sizes, ratio,
          degenerate,   static_cast<float*>(workspace)};
  job.slots = job.vectors + clusters * dim;
  job.squared_distance = job.slots + 2 * job.layout.slots() * dim;
  job.state = reinterpret_cast<State*>(job.squared_distance + rows);
  const int ranges = job.layout.ranges();

  // Start from the row farthest from the centroid, and the row farthest from that.
  KZOO_TRY(cudaMemsetAsync(label, 0, rows * sizeof(int32_t), stream));
  sum_rows<<<ranges, sum_block(job.x), 0, stream>>>(job.x, job.layout, job.slots);
  find_centroid<<<clusters, kThreads, 0, stream>>>(job);
  for (int side = 0; side < 2; ++side) {
    launch_dot_rows(job.x, job.layout, Measure{job.vectors, job.state, job.squared_distance},
                    stream);
    seed_side<<<clusters, kThreads, 0, stream>>>(job, side);
  }

  // All rounds are launched, so the host never waits. Those after the last change do nothing.
  for (int round = 0; round < kRounds; ++round) {
    launch_dot_rows(job.x, job.layout, Relabel{job.vectors, job.state, label, round}, stream);
    sum_sides<<<ranges, sum_block(job.x), 0, stream>>>(job, round);
    move_centres<<<clusters, kThreads, 0, stream>>>(job, round);
  }
  return cudaGetLastError();
}
