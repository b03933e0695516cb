// RMS normalisation at the speed of a copy: a block holds its row in registers, so x is read once.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "common/l2.cuh"
#include "common/pack.cuh"
#include "common/reduce.cuh"

#ifndef PACKS_PER_THREAD
#define PACKS_PER_THREAD 4
#endif

#ifndef X_POLICY
#define X_POLICY evict_last
#endif

namespace {

using namespace kzoo;
using Values = Pack<__nv_bfloat16>;

constexpr int kPacksPerThread = PACKS_PER_THREAD;
constexpr int kMaxThreads = 1024;
constexpr int kMaxHidden = kMaxThreads * kPacksPerThread * Values::kSize;

__global__ void __launch_bounds__(kMaxThreads)
    normalise_rows(const Values* __restrict__ x, const Values* __restrict__ weight, float eps,
                   Values* __restrict__ y, int packs_per_row) {
  const int64_t row_start = int64_t{blockIdx.x} * packs_per_row;

  // begin: row-in-registers
  // Issue every load before the first use, so that their latencies overlap. Neighbouring threads
  // take neighbouring packs, and a warp reads 512 contiguous bytes.
  Values row[kPacksPerThread] = {};
  Values gains[kPacksPerThread];
#pragma unroll
  for (int k = 0; k < kPacksPerThread; ++k) {
    const int pack = threadIdx.x + k * blockDim.x;
    if (pack < packs_per_row) {
      row[k] = ptx::load(x + row_start + pack, ptx::X_POLICY());
      gains[k] = weight[pack];  // every block reads these, so they stay in L1
    }
  }
  // end: row-in-registers

  // begin: sum-of-squares
  // Sum the squares. Packs past the end of the row are zeros, and add nothing.
  float squares = 0;
#pragma unroll
  for (int k = 0; k < kPacksPerThread; ++k) {
#pragma unroll
    for (int i = 0; i < Values::kSize; ++i) squares += row[k][i] * row[k][i];
  }
  const float scale = rsqrtf(block_sum(squares) / (packs_per_row * Values::kSize) + eps);
  // end: sum-of-squares

  // Scale the row from the registers.
#pragma unroll
  for (int k = 0; k < kPacksPerThread; ++k) {
    const int pack = threadIdx.x + k * blockDim.x;
    if (pack >= packs_per_row) break;

    y[row_start + pack] = Values::of([&](int i) { return row[k][i] * scale * gains[k][i]; });
  }
}

}  // namespace

extern "C" cudaError_t rmsnorm(const __nv_bfloat16* x, const __nv_bfloat16* weight, float eps,
                               __nv_bfloat16* y, int64_t rows, int64_t hidden, void* workspace,
                               cudaStream_t stream) {
  if (rows < 1 || rows > INT32_MAX) return cudaErrorNotSupported;
  if (hidden < 1 || hidden > kMaxHidden || hidden % Values::kSize != 0) {
    return cudaErrorNotSupported;
  }

  // The block's size depends on the width alone, so a row gives the same bits in any batch.
  const int packs_per_row = hidden / Values::kSize;
  const int threads = ceil_div(packs_per_row, kPacksPerThread * kWarpSize) * kWarpSize;
  normalise_rows<<<rows, threads, 0, stream>>>(reinterpret_cast<const Values*>(x),
                                               reinterpret_cast<const Values*>(weight), eps,
                                               reinterpret_cast<Values*>(y), packs_per_row);
  return cudaGetLastError();
}
