// cuBLASLt with block scales, with the fastest of its candidates for each shape.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "common/cublaslt.cuh"

extern "C" size_t gemm_fp8_workspace_bytes(int64_t m, int64_t n, int64_t k) {
  return kzoo::cublaslt::kWorkspaceBytes;
}

extern "C" cudaError_t gemm_fp8(const __nv_fp8_e4m3* a, const float* a_scale,
                                const __nv_fp8_e4m3* b, const float* b_scale, __nv_bfloat16* d,
                                int64_t m, int64_t n, int64_t k, void* workspace,
                                cudaStream_t stream) {
  // Only at these shapes are the scales laid out as cuBLASLt wants them.
  if (m % 4 != 0 || k % 512 != 0) return cudaErrorNotSupported;
  return kzoo::cublaslt::multiply({CUDA_R_8F_E4M3, a, b, d, m, n, k, a_scale, b_scale}, workspace,
                                  stream);
}
