// RMS normalisation, written simply: a block for each row, which it reads twice.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

namespace {

constexpr int kThreads = 256;

__global__ void normalise_rows(const __nv_bfloat16* x, const __nv_bfloat16* weight, float eps,
                               __nv_bfloat16* y, int64_t hidden) {
  const int64_t row = blockIdx.x;
  x += row * hidden;
  y += row * hidden;

  // Each thread sums the squares of every 256th value.
  float squares = 0;
  for (int64_t i = threadIdx.x; i < hidden; i += kThreads) {
    const float value = __bfloat162float(x[i]);
    squares += value * value;
  }

  // Halve the number of sums until one is left.
  __shared__ float sums[kThreads];
  sums[threadIdx.x] = squares;
  __syncthreads();
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }

  // Read the row again, and scale it.
  const float scale = rsqrtf(sums[0] / static_cast<float>(hidden) + eps);
  for (int64_t i = threadIdx.x; i < hidden; i += kThreads) {
    y[i] = __float2bfloat16(__bfloat162float(x[i]) * scale * __bfloat162float(weight[i]));
  }
}

}  // namespace

extern "C" cudaError_t rmsnorm(const __nv_bfloat16* x, const __nv_bfloat16* weight, float eps,
                               __nv_bfloat16* y, int64_t rows, int64_t hidden, void* workspace,
                               cudaStream_t stream) {
  if (rows < 1 || rows > INT32_MAX || hidden < 1) return cudaErrorNotSupported;
  normalise_rows<<<rows, kThreads, 0, stream>>>(x, weight, eps, y, hidden);
  return cudaGetLastError();
}
