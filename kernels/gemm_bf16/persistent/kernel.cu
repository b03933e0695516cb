// The bf16 product with persistent blocks, each on its own.
#include "gemm_bf16/persistent.cuh"

extern "C" cudaError_t gemm_bf16(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                 int64_t m, int64_t n, int64_t k, void* workspace,
                                 cudaStream_t stream) {
  if (!kzoo::gemm::supported(m, n, k)) return cudaErrorNotSupported;
  return kzoo::gemm::multiply_persistently</*cluster*/ 1>(a, b, d, m, n, k, stream);
}
