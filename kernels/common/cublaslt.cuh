// D = A B' through cuBLASLt, for baselines alone: no kernel of the zoo calls a library.
#pragma once

#include <cublasLt.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "common/launch.cuh"

#define KZOO_TRY_CUBLAS(call) \
  if ((call) != CUBLAS_STATUS_SUCCESS) return cudaErrorUnknown

namespace kzoo::cublaslt {

constexpr size_t kWorkspaceBytes = 32 << 20;

// Row-major matrices: A is [m, k], B is [n, k], and D is [m, n] in bf16.
struct Product {
  cudaDataType_t type;  // of A and B
  const void* a;
  const void* b;
  void* d;
  int64_t m, n, k;
  const float* a_scale = nullptr;  // [k / 128, m]
  const float* b_scale = nullptr;  // [n / 128, k / 128], of which the last is a multiple of 4
};

// The descriptors for one shape, with the fastest of cuBLASLt's candidates for it. cuBLAS is
// column-major, so it is asked for the transpose of D, and its A is our B.
class Plan {
 public:
  cudaError_t run(const Product& p, void* workspace, cudaStream_t stream) {
    if (operation_ == nullptr) {
      KZOO_TRY(describe(p));
      KZOO_TRY(choose(p, workspace, stream));
    }
    return multiply(p, best_, workspace, stream);
  }

 private:
  static cublasLtHandle_t handle() {
    static cublasLtHandle_t shared = nullptr;
    if (shared == nullptr) cublasLtCreate(&shared);
    return shared;
  }

  template <class T>
  cudaError_t set(cublasLtMatmulDescAttributes_t attribute, T value) {
    KZOO_TRY_CUBLAS(cublasLtMatmulDescSetAttribute(operation_, attribute, &value, sizeof value));
    return cudaSuccess;
  }

  cudaError_t point_at_scales(const Product& p) {
    if (p.a_scale == nullptr) return cudaSuccess;
    KZOO_TRY(set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, p.b_scale));
    return set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, p.a_scale);
  }

  cudaError_t describe(const Product& p) {
    KZOO_TRY_CUBLAS(cublasLtMatmulDescCreate(&operation_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    KZOO_TRY(set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T));
    if (p.a_scale != nullptr) {
      KZOO_TRY(set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F));
      KZOO_TRY(set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F));
    }
    KZOO_TRY_CUBLAS(cublasLtMatrixLayoutCreate(&b_, p.type, p.k, p.n, p.k));
    KZOO_TRY_CUBLAS(cublasLtMatrixLayoutCreate(&a_, p.type, p.k, p.m, p.k));
    KZOO_TRY_CUBLAS(cublasLtMatrixLayoutCreate(&d_, CUDA_R_16BF, p.n, p.m, p.n));
    return point_at_scales(p);
  }

  // Times the candidates in turn. Partial sums in bf16 are ruled out, as the operators rule them
  // out.
  cudaError_t choose(const Product& p, void* workspace, cudaStream_t stream) {
    constexpr int kCandidates = 8;
    constexpr int kRounds = 5;
    constexpr uint32_t kFp32Partials = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    cublasLtMatmulPreferenceOpaque_t preference;
    KZOO_TRY_CUBLAS(cublasLtMatmulPreferenceInit(&preference));
    KZOO_TRY_CUBLAS(cublasLtMatmulPreferenceSetAttribute(
        &preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes, sizeof(size_t)));
    KZOO_TRY_CUBLAS(cublasLtMatmulPreferenceSetAttribute(
        &preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &kFp32Partials, sizeof(uint32_t)));
    cublasLtMatmulHeuristicResult_t candidates[kCandidates];
    int count = 0;
    KZOO_TRY_CUBLAS(cublasLtMatmulAlgoGetHeuristic(handle(), operation_, b_, a_, d_, d_,
                                                   &preference, kCandidates, candidates, &count));
    if (count == 0) return cudaErrorNotSupported;

    cudaEvent_t start, stop;
    KZOO_TRY(cudaEventCreate(&start));
    KZOO_TRY(cudaEventCreate(&stop));
    float total[kCandidates] = {};
    for (int trial = 0; trial < kRounds * count; ++trial) {
      // The first call keeps the GPU busy while the host enqueues the second.
      const cublasLtMatmulAlgo_t& algorithm = candidates[trial % count].algo;
      KZOO_TRY(multiply(p, algorithm, workspace, stream));
      KZOO_TRY(cudaEventRecord(start, stream));
      KZOO_TRY(multiply(p, algorithm, workspace, stream));
      KZOO_TRY(cudaEventRecord(stop, stream));
      KZOO_TRY(cudaEventSynchronize(stop));
      float milliseconds = 0;
      KZOO_TRY(cudaEventElapsedTime(&milliseconds, start, stop));
      if (trial >= count) total[trial % count] += milliseconds;
    }
    best_ = candidates[std::min_element(total, total + count) - total].algo;
    KZOO_TRY(cudaEventDestroy(start));
    return cudaEventDestroy(stop);
  }

  cudaError_t multiply(const Product& p, const cublasLtMatmulAlgo_t& algorithm, void* workspace,
                       cudaStream_t stream) {
    const float one = 1, zero = 0;
    KZOO_TRY(point_at_scales(p));
    KZOO_TRY_CUBLAS(cublasLtMatmul(handle(), operation_, &one, p.b, b_, p.a, a_, &zero, p.d, d_,
                                   p.d, d_, &algorithm, workspace, kWorkspaceBytes, stream));
    return cudaSuccess;
  }

  cublasLtMatmulDesc_t operation_ = nullptr;
  cublasLtMatrixLayout_t a_, b_, d_;
  cublasLtMatmulAlgo_t best_;
};

// The first call for a shape is slow, and waits for the stream. Plans last as long as the process.
inline cudaError_t multiply(const Product& p, void* workspace, cudaStream_t stream) {
  static std::map<std::tuple<cudaDataType_t, int64_t, int64_t, int64_t>, Plan> plans;
  return plans[{p.type, p.m, p.n, p.k}].run(p, workspace, stream);
}

}  // namespace kzoo::cublaslt
