// The FP8 product on the ordinary fp32 units. Each value is scaled as it is loaded.
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include "common/pack.cuh"
#include "common/simple_product.cuh"

namespace {

using namespace kzoo;

constexpr int kBlock = 128;

__global__ void multiply(const __nv_fp8_e4m3* a, const float* a_scale, const __nv_fp8_e4m3* b,
                         const float* b_scale, __nv_bfloat16* d, int64_t m, int64_t n, int64_t k) {
  const int64_t top = blockIdx.y * kSimpleTile;
  const int64_t left = blockIdx.x * kSimpleTile;
  const int64_t padded_m = ceil_div<int64_t>(m, 4) * 4;
  const auto a_at = [&](int row, int i) {
    return top + row < m
               ? float(a[(top + row) * k + i]) * a_scale[i / kBlock * padded_m + top + row]
               : 0;
  };
  const auto b_at = [&](int column, int i) {
    return float(b[(left + column) * k + i]) * b_scale[left / kBlock * (k / kBlock) + i / kBlock];
  };
  const float sum = simple_product(0, k, a_at, b_at);
  if (top + threadIdx.y < m)
    d[(top + threadIdx.y) * n + left + threadIdx.x] = __float2bfloat16(sum);
}

}  // namespace

extern "C" cudaError_t gemm_fp8(const __nv_fp8_e4m3* a, const float* a_scale,
                                const __nv_fp8_e4m3* b, const float* b_scale, __nv_bfloat16* d,
                                int64_t m, int64_t n, int64_t k, void* workspace,
                                cudaStream_t stream) {
  if (m > 65535 * kSimpleTile || n > INT32_MAX || k > (1 << 30)) return cudaErrorNotSupported;
  const dim3 blocks(n / kSimpleTile, ceil_div<int64_t>(m, kSimpleTile));
  multiply<<<blocks, dim3(kSimpleTile, kSimpleTile), 0, stream>>>(a, a_scale, b, b_scale, d, m, n,
                                                                  k);
  return cudaGetLastError();
}
