// A bf16 matrix product on the ordinary fp32 units: a thread for each output.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include "common/pack.cuh"
#include "common/simple_product.cuh"

namespace {

using namespace kzoo;

__global__ void multiply(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                         int64_t m, int64_t n, int64_t k) {
  const int64_t top = blockIdx.y * kSimpleTile;
  const int64_t left = blockIdx.x * kSimpleTile;
  const float sum = simple_product(
      0, k, [&](int row, int i) { return top + row < m ? float(a[(top + row) * k + i]) : 0; },
      [&](int column, int i) { return left + column < n ? float(b[(left + column) * k + i]) : 0; });
  const int64_t row = top + threadIdx.y;
  const int64_t column = left + threadIdx.x;
  if (row < m && column < n) d[row * n + column] = __float2bfloat16(sum);
}

}  // namespace

extern "C" cudaError_t gemm_bf16(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                 int64_t m, int64_t n, int64_t k, void* workspace,
                                 cudaStream_t stream) {
  if (m > 65535 * kSimpleTile || n > INT32_MAX || k > (1 << 30)) return cudaErrorNotSupported;
  const dim3 blocks(ceil_div<int64_t>(n, kSimpleTile), ceil_div<int64_t>(m, kSimpleTile));
  multiply<<<blocks, dim3(kSimpleTile, kSimpleTile), 0, stream>>>(a, b, d, m, n, k);
  return cudaGetLastError();
}
