// The product and the sums of squares on the ordinary fp32 units. A block takes 32 rows of a split.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include "common/reduce.cuh"
#include "common/simple_product.cuh"
#include "prenorm_gemm_tf32/splits.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::prenorm;

__global__ void multiply(const __nv_bfloat16* a, const float* b, float* d, float* squares,
                         int64_t m, int64_t n, int64_t k) {
  const int split = blockIdx.y;
  const int begin = kStepDepth * first_step(split, gridDim.y, k / kStepDepth);
  const int end = kStepDepth * first_step(split + 1, gridDim.y, k / kStepDepth);
  const int64_t row = int64_t{blockIdx.x} * kSimpleTile + threadIdx.y;

  // A thread loads only from its own row of A, so it can square what it loads.
  float own_squares = 0;
  const auto a_at = [&](int, int i) {
    const float value = row < m ? float(a[row * k + i]) : 0;
    own_squares += value * value;
    return value;
  };
  const auto b_at = [&](int column, int i) {
    return column < n ? __uint_as_float(__float_as_uint(b[column * k + i]) & 0xFFFFE000u) : 0;
  };
  const float sum = simple_product(begin, end, a_at, b_at);
  const float row_squares = warp_sum(own_squares);

  if (row < m && threadIdx.x < n) d[(split * m + row) * n + threadIdx.x] = sum;
  if (row < m && threadIdx.x == 0) squares[split * m + row] = row_squares;
}

}  // namespace

extern "C" cudaError_t prenorm_gemm_tf32(const __nv_bfloat16* a, const float* b, float* d,
                                         float* squares, int64_t m, int64_t n, int64_t k,
                                         int64_t splits, void* workspace, cudaStream_t stream) {
  if (m > INT32_MAX || n > kSimpleTile || k > (1 << 30) || splits > 65535)
    return cudaErrorNotSupported;
  const dim3 blocks(ceil_div<int64_t>(m, kSimpleTile), splits);
  multiply<<<blocks, dim3(kSimpleTile, kSimpleTile), 0, stream>>>(a, b, d, squares, m, n, k);
  return cudaGetLastError();
}
