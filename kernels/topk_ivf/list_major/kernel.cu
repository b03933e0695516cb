// Inverted-file search that reads each probed list once for every 16 queries that want it.
#include "common/exact_search.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::top_k;

constexpr int kEndOfChain = -1;  // which a memset can write
constexpr int kChainThreads = 256;

template <class S>
struct Shared {
  S searcher;
  int probe[S::Tiles::kRows];
};

// begin: invert-probes
// A probe is one query's visit to one list, numbered query * probes + rank. This chains together
// the probes of each list. Their order varies from run to run, but a probe's result does not depend
// on it.
__global__ void chain_probes(const int32_t* probed, int count, int32_t* first_probe,
                             int32_t* next_probe) {
  const int probe = blockIdx.x * kChainThreads + threadIdx.x;
  if (probe < count) next_probe[probe] = atomicExch(first_probe + probed[probe], probe);
}

// Block (list, part) searches its part of the list for all the list's probes, a tile's worth at a
// time.
template <class S>
__global__ void __launch_bounds__(S::Tiles::kThreads, 3)
    search_lists(Rows queries, Rows base, const int32_t* start, const int32_t* first_probe,
                 const int32_t* next_probe, int probes, PartialLists partial) {
  auto& shared = portable_shared<Shared<S>>();
  const Span span = Span{start[blockIdx.x], start[blockIdx.x + 1]}.part(blockIdx.y, gridDim.y,
                                                                        S::Tiles::kTileRows);

  for (int next = first_probe[blockIdx.x]; next != kEndOfChain; __syncthreads()) {
    int count = 0;
    for (; count < S::Tiles::kRows && next != kEndOfChain; next = next_probe[next], ++count) {
      if (threadIdx.x == 0) shared.probe[count] = next;
    }
    __syncthreads();
    const auto query_row = [&](int i) { return queries[shared.probe[i] / probes]; };
    shared.searcher.search(count, query_row, base, span, partial.k, [&](int i) {
      return partial.list(shared.probe[i] / probes,
                          shared.probe[i] % probes * gridDim.y + blockIdx.y);
    });
  }
}
// end: invert-probes

// Where the steps keep their results. The search of the centroids and that of the lists share
// `keys`.
struct Plan {
  ExactSearch coarse;
  int parts;  // of a list, so that a huge one does not set the time
  PartialLists partial;
  size_t key_bytes;
  int probe_count;

  Plan(int queries, int lists, int max_rows, int probes, int k)
      : coarse(queries, lists, probes),
        parts(std::clamp(max_rows / 8192, 1, 8)),
        partial{nullptr, queries, probes * parts, k},
        key_bytes(std::max(coarse.workspace_bytes(), partial.bytes())),
        probe_count(queries * probes) {}
};

}  // namespace

extern "C" size_t topk_ivf_workspace_bytes(int64_t queries, int64_t rows, int64_t dim,
                                           int64_t lists, int64_t max_rows, int64_t probes,
                                           int64_t k) {
  if (!supported(queries, rows, k) || !supported(queries, lists, probes)) return 0;
  const Plan plan(queries, lists, max_rows, probes, k);
  return plan.key_bytes + (3 * size_t(plan.probe_count) + lists) * sizeof(int32_t);
}

extern "C" cudaError_t topk_ivf(const __half* query, const __half* centroid, const int32_t* start,
                                const __half* base, float* score, int32_t* id, int64_t queries,
                                int64_t rows, int64_t dim, int64_t lists, int64_t max_rows,
                                int64_t probes, int64_t k, void* workspace, cudaStream_t stream) {
  if (!supported(queries, rows, k) || !supported(queries, lists, probes))
    return cudaErrorNotSupported;
  Plan plan(queries, lists, max_rows, probes, k);
  plan.partial.keys = static_cast<Key*>(workspace);
  auto* probed_score = reinterpret_cast<float*>(static_cast<char*>(workspace) + plan.key_bytes);
  auto* probed = reinterpret_cast<int32_t*>(probed_score + plan.probe_count);
  int32_t* next_probe = probed + plan.probe_count;
  int32_t* first_probe = next_probe + plan.probe_count;

  // Choosing the lists is an exact search of the centroids.
  const Rows query_rows(query, dim);
  KZOO_TRY(cudaMemsetAsync(first_probe, kEndOfChain, lists * sizeof(int32_t), stream));
  KZOO_TRY(
      plan.coarse.run(query_rows, Rows(centroid, dim), probed_score, probed, workspace, stream));
  chain_probes<<<ceil_div(plan.probe_count, kChainThreads), kChainThreads, 0, stream>>>(
      probed, plan.probe_count, first_probe, next_probe);

  const bool short_lists = k <= kMostForFewQueries;
  const size_t shared_bytes = short_lists ? sizeof(Shared<FewQueries>) : sizeof(Shared<LongLists>);
  const Launch launch{dim3(lists, plan.parts), FewQueries::Tiles::kThreads, stream, shared_bytes};
  KZOO_TRY(launch(short_lists ? search_lists<FewQueries> : search_lists<LongLists>, query_rows,
                  Rows(base, dim), start, first_probe, next_probe, probes, plan.partial));
  return plan.partial.merge(score, id, stream);
}
