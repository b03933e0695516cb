// Top-k and top-p sampling with no sort and no prefix sum. A cluster holds a row in its shared
// memory, draws a token, and tests it. If it fails, the next draw is among the likelier tokens
// only.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include "common/launch.cuh"
#include "common/reduce.cuh"
#include "sampling/uniform.cuh"

namespace {

using namespace kzoo;
namespace cg = cooperative_groups;

constexpr int kBlocks = 8;  // the largest cluster that every Hopper allows
constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarpSize;
constexpr int kMaxVocabulary = kBlocks * 50 * 1024;

// What some threads know of their tokens above a bound: how many, their mass, and a draw among
// them.
struct Summary {
  int count;
  float mass;
  float time;  // of the drawn token; the earliest stands for them all
  float probability;
  int token;
};

__device__ Summary nothing() { return {0, 0, INFINITY, 0, -1}; }

// begin: exponential-race
// Waiting times that are exponential at each thread's mass end first in proportion to that mass. So
// a minimum draws exactly, where a prefix sum of floats could fall short of the random number.
__device__ Summary combine_in_warp(const Summary& own) {
  constexpr unsigned kAll = 0xFFFFFFFFu;
  const unsigned time = __float_as_uint(own.time);  // positive floats are ordered as their bits are
  const unsigned earliest = __reduce_min_sync(kAll, time);
  const int winner = __ffs(__ballot_sync(kAll, time == earliest)) - 1;
  return {__reduce_add_sync(kAll, own.count), warp_sum(own.mass), __uint_as_float(earliest),
          __shfl_sync(kAll, own.probability, winner), __shfl_sync(kAll, own.token, winner)};
}
// end: exponential-race

// This thread's tokens above `bound`. The slice begins at token `first`, and has `quads` of four.
__device__ Summary summarise(const float4* slice, int quads, int first, float bound, int64_t seed,
                             int round) {
  // A NaN compares false, and so counts as zero.
  Summary own = nothing();
  for (int quad = threadIdx.x; quad < quads; quad += kThreads) {
    const float4 four = slice[quad];
    for (const float p : {four.x, four.y, four.z, four.w}) {
      if (p > bound) ++own.count, own.mass += p;
    }
  }
  if (own.count == 0) return own;

  // Draw one of them: the last that begins at or before a random point of their mass.
  const uint64_t counter = 2 * (uint64_t(round) * kMaxVocabulary + first + threadIdx.x);
  own.time = fminf(-log1pf(-uniform(seed, counter)) / own.mass, 3e38f);
  float left = uniform(seed, counter + 1) * own.mass;
  for (int quad = threadIdx.x; quad < quads && left >= 0; quad += kThreads) {
    const float4 four = slice[quad];
    const float p[] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (!(p[i] > bound && left >= 0)) continue;
      own.probability = p[i];
      own.token = first + 4 * quad + i;
      left -= p[i];
    }
  }
  return own;
}

// begin: cluster-reduction
// Gives every thread the summary of the whole row, at one barrier. Each warp writes its own to
// every block. Rounds use the two tables by turns, so a fast block cannot overwrite what a slow one
// reads.
__device__ Summary combine_in_cluster(const Summary& own, int round) {
  __shared__ Summary tables[2][kBlocks * kWarps];
  const cg::cluster_group cluster = cg::this_cluster();
  Summary* table = tables[round % 2];
  const int lane = threadIdx.x % kWarpSize;
  const Summary of_warp = combine_in_warp(own);
  if (lane < kBlocks) {
    cluster.map_shared_rank(table, lane)[cluster.block_rank() * kWarps + threadIdx.x / kWarpSize] =
        of_warp;
  }
  cluster.sync();

  Summary gathered = table[lane];
#pragma unroll
  for (int i = kWarpSize; i < kBlocks * kWarps; i += kWarpSize) {
    const Summary other = table[i + lane];
    const int count = gathered.count + other.count;
    const float mass = gathered.mass + other.mass;
    if (other.time < gathered.time) gathered = other;
    gathered.count = count;
    gathered.mass = mass;
  }
  return combine_in_warp(gathered);
}
// end: cluster-reduction

// begin: row-in-cluster
// Copies this block's slice of the row to shared memory, with zeros past the row's end. A thread
// later reads only what it has copied itself.
__device__ void load_slice(float4* slice, int quads, const float* row, int first, int vocabulary) {
  for (int quad = threadIdx.x; quad < quads; quad += kThreads) {
    const int at = first + 4 * quad;
    if (vocabulary % 4 == 0 && at < vocabulary) {
      __pipeline_memcpy_async(slice + quad, row + at, sizeof(float4));
    } else {
      const auto value = [&](int i) { return at + i < vocabulary ? row[at + i] : 0; };
      slice[quad] = {value(0), value(1), value(2), value(3)};
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}
// end: row-in-cluster

__global__ void __launch_bounds__(kThreads)
    sample(const float* probability, const int32_t* top_k, const float* top_p, const int64_t* seeds,
           int32_t* token, int vocabulary, int quads) {
  extern __shared__ float4 slice[];
  const int64_t row = blockIdx.x / kBlocks;
  const int first = blockIdx.x % kBlocks * 4 * quads;
  const int k = top_k[row];
  const float mass_limit = top_p[row] >= 1 ? INFINITY : top_p[row];
  const int64_t seed = seeds[row];

  // No block may be written to before it has started.
  cg::this_cluster().barrier_arrive();
  load_slice(slice, quads, probability + row * vocabulary, first, vocabulary);
  cg::this_cluster().barrier_wait();

  // begin: rejection-rounds
  // One pass both tests a candidate and draws the next, since both concern the tokens above it. If
  // it fails, so does all that is no likelier: only rejected tokens are ever left out. On average
  // each failure halves the mass that remains.
  Summary candidate = combine_in_cluster(summarise(slice, quads, first, 0, seed, 0), 0);
  for (int round = 1; candidate.count > 0; ++round) {
    const Summary above = combine_in_cluster(
        summarise(slice, quads, first, candidate.probability, seed, round), round);
    if (above.count == 0 || (above.count < k && above.mass < mass_limit)) break;
    candidate = above;
  }
  // end: rejection-rounds
  if (first == 0 && threadIdx.x == 0) token[row] = candidate.token;
}

}  // namespace

extern "C" cudaError_t sampling(const float* probability, const int32_t* top_k, const float* top_p,
                                const int64_t* seed, int32_t* token, int64_t batch,
                                int64_t vocabulary, void* workspace, cudaStream_t stream) {
  if (batch > INT32_MAX / kBlocks || vocabulary > kMaxVocabulary) return cudaErrorNotSupported;
  const int quads = ceil_div<int>(vocabulary, 4 * kBlocks);
  const Launch launch{unsigned(batch * kBlocks), kThreads, stream, quads * sizeof(float4), kBlocks};
  return launch(sample, probability, top_k, top_p, seed, token, vocabulary, quads);
}
