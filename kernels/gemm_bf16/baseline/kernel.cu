// cuBLASLt, with the fastest of its candidates for each shape.
#include <cuda_bf16.h>

#include "common/cublaslt.cuh"

extern "C" size_t gemm_bf16_workspace_bytes(int64_t m, int64_t n, int64_t k) {
  return kzoo::cublaslt::kWorkspaceBytes;
}

extern "C" cudaError_t gemm_bf16(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                 int64_t m, int64_t n, int64_t k, void* workspace,
                                 cudaStream_t stream) {
  return kzoo::cublaslt::multiply({CUDA_R_16BF, a, b, d, m, n, k}, workspace, stream);
}
