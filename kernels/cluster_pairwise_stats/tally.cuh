// The statistics of many distances, kept wholly in integers.
#pragma once

#include <cstdint>

#include "common/pack.cuh"

namespace kzoo::pairs {

using Total = unsigned long long;

constexpr int kBins = 256;
constexpr int kFractionBits = 20;
constexpr uint32_t kLargest = 2 << kFractionBits;

// begin: fixed-point-sums
// A distance in units of 2^-20. Adding 8 leaves exactly that in the low bits of a float.
__device__ inline uint32_t to_units(float distance) {
  return __float_as_uint(fminf(fmaxf(distance + 8, 8), 10)) - __float_as_uint(8);
}

// One cluster's totals, which start as zeros. Integers add to the same bits in any order, and their
// sum of squares is exact, so the deviation of a tight cluster does not cancel away.
struct Totals {
  Total sum;
  Total squares_low, squares_high;  // the second counts 2^32 of the first
  Total duplicates;
  uint32_t max, complement_of_min;
  Total bins[kBins];
};
// end: fixed-point-sums

// One thread's share, good for 2^17 distances between flushes.
struct Tally {
  Total sum = 0, squares = 0;
  uint32_t duplicates = 0, min = kLargest, max = 0;

  // begin: shared-histogram
  __device__ void add(float dot, uint32_t duplicate_units, uint32_t* shared_bins) {
    const uint32_t units = to_units(1 - dot);
    atomicAdd(shared_bins + ::min(units / (kLargest / kBins), kBins - 1), 1);
    sum += units;
    squares += Total{units} * units;
    duplicates += units < duplicate_units;
    min = ::min(min, units);
    max = ::max(max, units);
  }

  // All threads call this. It adds their tallies and the block's histogram to the cluster's, and
  // clears both. Distances crowd into a few bins, so only those cost a global atomic.
  __device__ void flush(uint32_t* shared_bins, int thread, int threads, Totals& totals) {
    __syncthreads();
    for (int bin = thread; bin < kBins; bin += threads) {
      if (shared_bins[bin] != 0) atomicAdd(totals.bins + bin, shared_bins[bin]);
      shared_bins[bin] = 0;
    }
    // end: shared-histogram
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      sum += __shfl_xor_sync(0xFFFFFFFFu, sum, distance);
      squares += __shfl_xor_sync(0xFFFFFFFFu, squares, distance);
    }
    duplicates = __reduce_add_sync(0xFFFFFFFFu, duplicates);
    min = __reduce_min_sync(0xFFFFFFFFu, min);
    max = __reduce_max_sync(0xFFFFFFFFu, max);
    if (thread % kWarpSize == 0) {
      atomicAdd(&totals.sum, sum);
      atomicAdd(&totals.squares_low, squares & 0xFFFFFFFFu);
      atomicAdd(&totals.squares_high, squares >> 32);
      atomicAdd(&totals.duplicates, duplicates);
      atomicMax(&totals.max, max);
      atomicMax(&totals.complement_of_min, ~min);
    }
    *this = {};
    __syncthreads();
  }
};

// begin: median-from-bins
// A thread for each cluster. The median is the centre of the bin at which half the pairs are
// reached.
static __global__ void summarise(const Totals* all, const int32_t* start, int clusters,
                                 float* stats, float* median, int64_t* duplicates,
                                 int32_t* degenerate) {
  const int cluster = blockIdx.x * blockDim.x + threadIdx.x;
  if (cluster >= clusters) return;
  const Totals& totals = all[cluster];
  const Total size = start[cluster + 1] - start[cluster], pairs = size * (size - 1) / 2;

  int bin = 0;
  Total reached = 0;
#pragma unroll 16
  for (const Total count : totals.bins) bin += (reached += count) < (pairs + 1) / 2;
  median[cluster] = pairs == 0 ? 0 : (bin + 0.5f) * 2 / kBins;
  // end: median-from-bins

  const double mean = double(totals.sum) / pairs;
  const double mean_square = (totals.squares_high * 0x1p32 + totals.squares_low) / pairs;
  const double in_units[] = {mean, sqrt(fmax(mean_square - mean * mean, 0.0)),
                             double(~totals.complement_of_min), double(totals.max)};
  for (int i = 0; i < 4; ++i)
    stats[4 * cluster + i] = pairs == 0 ? 0 : in_units[i] / (1 << kFractionBits);
  duplicates[cluster] = totals.duplicates;
  degenerate[cluster] = pairs == 0;
}

// A sum over 2^41 pairs still fits.
inline bool supported(int64_t rows, int64_t clusters, int64_t max_rows) {
  return rows <= (1 << 30) && clusters <= (1 << 24) && max_rows <= (1 << 21);
}

}  // namespace kzoo::pairs
