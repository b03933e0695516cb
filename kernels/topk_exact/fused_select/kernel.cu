// Exact top-k search on the tensor cores, with no score matrix. common/exact_search.cuh has the
// work.
#include "common/exact_search.cuh"

using namespace kzoo;
using namespace kzoo::top_k;

extern "C" size_t topk_exact_workspace_bytes(int64_t queries, int64_t rows, int64_t dim,
                                             int64_t k) {
  return supported(queries, rows, k) ? ExactSearch(queries, rows, k).workspace_bytes() : 0;
}

extern "C" cudaError_t topk_exact(const __half* query, const __half* base, float* score,
                                  int32_t* id, int64_t queries, int64_t rows, int64_t dim,
                                  int64_t k, void* workspace, cudaStream_t stream) {
  if (!supported(queries, rows, k)) return cudaErrorNotSupported;
  return ExactSearch(queries, rows, k)
      .run(Rows(query, dim), Rows(base, dim), score, id, workspace, stream);
}
