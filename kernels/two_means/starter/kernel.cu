// Two-means with one block for each cluster, from start to finish. The largest cluster sets the
// time.
#include "common/cluster_passes.cuh"
#include "two_means/rules.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::bisection;
using namespace kzoo::clusters;

constexpr int kThreads = kMaxDim;  // thread i owns dimension i, and every 1024th row

__device__ float squared_distance(Rows x, int row, const float* centre) {
  float sum = 0;
  for (int chunk = 0; chunk < x.chunks; ++chunk) {
    const Halves values = x[row][chunk];
    for (int i = 0; i < Halves::kSize; ++i) {
      const float difference = values[i] - centre[chunk * Halves::kSize + i];
      sum += difference * difference;
    }
  }
  return sum;
}

__global__ void __launch_bounds__(kThreads)
    split(Rows x, const int32_t* start, int32_t* label, float* centres, int32_t* sizes,
          float* ratio, int32_t* degenerate) {
  __shared__ float centre[2][kMaxDim];
  const int cluster = blockIdx.x, begin = start[cluster], end = start[cluster + 1], i = threadIdx.x;
  int size[2];

  const auto move_centres = [&] {
    float own = 0, sums[2] = {};
    for (int row = begin + i; row < end; row += kThreads) own += label[row];
    size[1] = sum_over_block(own);
    size[0] = end - begin - size[1];
    for (int row = begin; row < end && i < x.dim(); ++row)
      (label[row] ? sums[1] : sums[0]) += x.at(row, i);
    for (int side = 0; side < 2; ++side) {
      if (size[side] > 0) centre[side][i] = sums[side] / size[side];
    }
    __syncthreads();
  };
  // Puts the row farthest from the first centre at `side`, and gives the sum of squared distances.
  const auto seed = [&](int side) {
    uint64_t farthest = 0;
    float total = 0;
    for (int row = begin + i; row < end; row += kThreads) {
      const float distance = squared_distance(x, row, centre[0]);
      farthest = max(farthest, farthest_key(distance, row));
      total += distance;
    }
    const int row = row_of(max_over_block(farthest));
    centre[side][i] = begin < end && i < x.dim() ? x.at(row, i) : 0;
    return sum_over_block(total);
  };

  for (int row = begin + i; row < end; row += kThreads) label[row] = 0;
  move_centres();
  const float total = seed(0);
  seed(1);
  const bool flat = total <= kLeastMeanSquare * (end - begin);
  for (int round = 0; round < kRounds && !flat; ++round) {
    bool changed = false;
    for (int row = begin + i; row < end; row += kThreads) {
      const int side = squared_distance(x, row, centre[1]) < squared_distance(x, row, centre[0]);
      changed |= side != label[row];
      label[row] = side;
    }
    if (!__syncthreads_or(changed)) break;
    move_centres();
  }

  const float gap = centre[1][i] - centre[0][i];
  ratio[cluster] = flat ? 0 : remaining_ratio(size[0], size[1], sum_over_block(gap * gap), total);
  degenerate[cluster] = flat;
  for (int side = 0; side < 2; ++side) {
    sizes[2 * cluster + side] = flat ? 0 : size[side];
    if (i < x.dim())
      centres[(2 * int64_t{cluster} + side) * x.dim() + i] = flat ? 0 : centre[side][i];
  }
}

}  // namespace

extern "C" cudaError_t two_means(const __half* x, const int32_t* start, int32_t* label,
                                 float* centres, int32_t* sizes, float* ratio, int32_t* degenerate,
                                 int64_t rows, int64_t dim, int64_t clusters, int64_t max_rows,
                                 void* workspace, cudaStream_t stream) {
  if (!supported(rows, dim, clusters) || max_rows > (1 << 24)) return cudaErrorNotSupported;
  split<<<clusters, kThreads, 0, stream>>>(Rows(x, dim), start, label, centres, sizes, ratio,
                                           degenerate);
  return cudaGetLastError();
}
