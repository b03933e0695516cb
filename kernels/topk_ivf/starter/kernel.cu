// Inverted-file search with a block for each probe, so a list is read again for every query.
#include "common/launch.cuh"
#include "common/simple_search.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::top_k;

struct ProbedSearch : DenseSearch {
  const int32_t* start;
  const int32_t* probed;

  __device__ Span span(int query, int probe) const {
    const int list = probed[query * gridDim.y + probe];
    return {start[list], start[list + 1]};
  }
};

}  // namespace

extern "C" size_t topk_ivf_workspace_bytes(int64_t queries, int64_t rows, int64_t dim,
                                           int64_t lists, int64_t max_rows, int64_t probes,
                                           int64_t k) {
  return queries * probes * (k * sizeof(Key) + sizeof(float) + sizeof(int32_t));
}

extern "C" cudaError_t topk_ivf(const __half* query, const __half* centroid, const int32_t* start,
                                const __half* base, float* score, int32_t* id, int64_t queries,
                                int64_t rows, int64_t dim, int64_t lists, int64_t max_rows,
                                int64_t probes, int64_t k, void* workspace, cudaStream_t stream) {
  if (!supported(queries, rows, k) || !supported(queries, lists, probes))
    return cudaErrorNotSupported;
  auto* keys = static_cast<Key*>(workspace);
  auto* probed = reinterpret_cast<int32_t*>(keys + queries * probes * k);
  auto* probed_score = reinterpret_cast<float*>(probed + queries * probes);
  const Rows query_rows(query, dim);
  KZOO_TRY(run_simply(DenseSearch{query_rows, Rows(centroid, dim), int(lists)},
                      {keys, int(queries), 1, int(probes)}, probed_score, probed, stream));
  return run_simply(ProbedSearch{{query_rows, Rows(base, dim), int(rows)}, start, probed},
                    {keys, int(queries), int(probes), int(k)}, score, id, stream);
}
