// The experts' FP8 products on the ordinary fp32 units. Every expert gets blocks for the largest
// count, and those past its own count end at once.
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include "common/pack.cuh"
#include "common/simple_product.cuh"

namespace {

using namespace kzoo;

constexpr int kBlock = 128;

__global__ void multiply(const __nv_fp8_e4m3* a, const float* a_scale, const __nv_fp8_e4m3* b,
                         const float* b_scale, const int32_t* start, const int32_t* count,
                         __nv_bfloat16* d, int64_t rows, int64_t n, int64_t k) {
  const int64_t expert = blockIdx.z;
  if (blockIdx.y * kSimpleTile >= count[expert]) return;

  // A segment is padded to whole tiles, so no row needs a bound.
  const int64_t top = start[expert] + blockIdx.y * kSimpleTile;
  const int64_t left = blockIdx.x * kSimpleTile;
  b += (expert * n + left) * k;
  b_scale += (expert * n + left) / kBlock * (k / kBlock);
  const float sum = simple_product(
      0, k,
      [&](int row, int i) {
        return float(a[(top + row) * k + i]) * a_scale[i / kBlock * rows + top + row];
      },
      [&](int column, int i) { return float(b[column * k + i]) * b_scale[i / kBlock]; });
  d[(top + threadIdx.y) * n + left + threadIdx.x] = __float2bfloat16(sum);
}

}  // namespace

extern "C" cudaError_t grouped_gemm_fp8(const __nv_fp8_e4m3* a, const float* a_scale,
                                        const __nv_fp8_e4m3* b, const float* b_scale,
                                        const int32_t* start, const int32_t* count,
                                        __nv_bfloat16* d, int64_t experts, int64_t rows,
                                        int64_t tokens, int64_t max_tokens, int64_t n, int64_t k,
                                        void* workspace, cudaStream_t stream) {
  if (experts > 65535 || max_tokens > 65535 * kSimpleTile || k > (1 << 30))
    return cudaErrorNotSupported;
  const dim3 blocks(n / kSimpleTile, ceil_div<int64_t>(max_tokens, kSimpleTile), experts);
  multiply<<<blocks, dim3(kSimpleTile, kSimpleTile), 0, stream>>>(a, a_scale, b, b_scale, start,
                                                                  count, d, rows, n, k);
  return cudaGetLastError();
}
