// Rotary embedding at the speed of a copy, and exact at any position. A block takes one token's
// heads of q and k together, and works out each sine and cosine once for all of them.
#include <cuda_runtime.h>

#include <algorithm>

#include "common/pack.cuh"
#include "rope/frequencies.cuh"

namespace {

using namespace kzoo;
using Values = Pack<__nv_bfloat16>;

constexpr int kMaxHeadDim = 256;
constexpr int kMaxThreads = 512;
constexpr int kThreadChannels = 2 * Values::kSize;

// begin: fixed-point-turns
// Each pair's turn per position, as a 64-bit fraction of a whole turn.
struct Turns {
  uint64_t per_position[kMaxHeadDim / 2];

  // The product wraps, which drops the whole turns exactly. What is left is at most half a turn
  // either way, where fp32 is precise enough. Gives the cosine and the sine.
  __device__ float2 rotation(int pair, int position) const {
    const auto fraction = static_cast<int32_t>(per_position[pair] * position >> 32);
    float2 result;
    __sincosf(fraction * float(M_PI / (1u << 31)), &result.y, &result.x);
    return result;
  }
};
// end: fixed-point-turns

struct Heads {
  const Values* in;
  Values* out;
  int count;
};

template <bool kInterleaved>
__global__ void rotate(Heads q, Heads k, const int32_t* position,
                       const __grid_constant__ Turns turns, int rotary_threads) {
  // begin: own-both-members
  // A thread takes two packs of one head, half the rotary channels apart. It so owns both members
  // of its pairs in either layout, and neighbouring threads take neighbouring packs.
  const bool rotates = threadIdx.x < rotary_threads;
  const int first = rotates ? threadIdx.x : threadIdx.x + rotary_threads;
  const int second = rotates ? first + rotary_threads : threadIdx.x + blockDim.x;
  // end: own-both-members

  // Start the loads, with the position's first, so that the angles hide behind the rest.
  const int own_position = position[blockIdx.x];
  const int head = blockIdx.y * blockDim.y + threadIdx.y;
  const bool active = head < q.count + k.count;
  const Heads heads = head < q.count ? q : k;
  const int64_t at =
      (int64_t{blockIdx.x} * heads.count + (head < q.count ? head : head - q.count)) * 2 *
      blockDim.x;
  Values a = {}, b = {};
  if (active) {
    a = heads.in[at + first];
    b = heads.in[at + second];
  }

  // begin: angles-once
  // Each row of the table is padded, so that threads reading different rows meet in no bank.
  __shared__ float2 table[kMaxHeadDim / 2 / Values::kSize][Values::kSize + 1];
  const auto rotation = [&](int pair) -> float2& {
    return table[pair / Values::kSize][pair % Values::kSize];
  };
  for (int pair = threadIdx.y * blockDim.x + threadIdx.x; pair < rotary_threads * Values::kSize;
       pair += blockDim.x * blockDim.y) {
    rotation(pair) = turns.rotation(pair, own_position);
  }
  __syncthreads();
  // end: angles-once
  if (!active) return;

  // `own` becomes own cos + sign other sin, where the sign is minus for a pair's first member.
  const auto turn = [&](int pair, float own, float other, bool is_first) {
    return own * rotation(pair).x + (is_first ? -other : other) * rotation(pair).y;
  };
  const auto turn_pack = [&](const Values& own, const Values& other, int pack, bool is_first) {
    return Values::of([&](int i) {
      return kInterleaved ? turn(pack * 4 + i / 2, own[i], own[i ^ 1], i % 2 == 0)
                          : turn(first * Values::kSize + i, own[i], other[i], is_first);
    });
  };
  heads.out[at + first] = rotates ? turn_pack(a, b, first, true) : a;
  heads.out[at + second] = rotates ? turn_pack(b, a, second, false) : b;
}

}  // namespace

extern "C" cudaError_t rope(const __nv_bfloat16* q, const __nv_bfloat16* k, const int32_t* position,
                            int32_t interleaved, float base, float factor, float low, float high,
                            float original_context, __nv_bfloat16* q_out, __nv_bfloat16* k_out,
                            int64_t tokens, int64_t q_heads, int64_t k_heads, int64_t head_dim,
                            int64_t rotary_dim, void* workspace, cudaStream_t stream) {
  if (tokens > INT32_MAX || q_heads + k_heads > 65535 || head_dim > kMaxHeadDim ||
      head_dim % kThreadChannels != 0 || rotary_dim % kThreadChannels != 0) {
    return cudaErrorNotSupported;
  }
  const rotary::Frequencies frequencies{base, factor, low, high, original_context, int(rotary_dim)};
  Turns turns = {};
  for (int pair = 0; pair < rotary_dim / 2; ++pair) {
    turns.per_position[pair] = std::fmod(frequencies.turns_per_position(pair), 1.0) * 0x1p64;
  }

  // Share a token's heads evenly among as few blocks as hold them.
  const int head_threads = head_dim / kThreadChannels;
  const int heads = q_heads + k_heads;
  const int blocks_per_token = ceil_div(heads, kMaxThreads / head_threads);
  const dim3 blocks(tokens, blocks_per_token),
      threads(head_threads, ceil_div(heads, blocks_per_token));
  (interleaved ? rotate<true> : rotate<false>)<<<blocks, threads, 0, stream>>>(
      {reinterpret_cast<const Values*>(q), reinterpret_cast<Values*>(q_out), int(q_heads)},
      {reinterpret_cast<const Values*>(k), reinterpret_cast<Values*>(k_out), int(k_heads)},
      position, turns, rotary_dim / kThreadChannels);
  return cudaGetLastError();
}
