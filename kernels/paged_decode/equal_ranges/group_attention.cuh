// One warp's attention over pages of one key head, on the tensor cores.
#pragma once

#include "common/l2.cuh"
#include "common/softmax.cuh"

namespace kzoo::paged {

using Chunk = Pack<__nv_bfloat16>;  // 8 channels

constexpr int kHeadDim = 128;
constexpr int kHeadChunks = kHeadDim / Chunk::kSize;
constexpr int kPageTokens = 16;
constexpr int kTileHeads = 8;  // query heads that one warp serves

// One head's result over part of a request: a normalised output, and its weight as a base-2 log.
struct Partials {
  float* output;    // [slots, heads, 128]
  float* log2_sum;  // [slots, heads]
};

// sums += A B, for a 16 x 16 A and a 16 x 8 B. Of the depth, lane 4r + c holds 2c and 2c + 1 in one
// register, and 2c + 8 and 2c + 9 in another. It holds them for column r of B, and by turns for
// rows r and r + 8 of A. Of those two rows of the sums it holds columns 2c and 2c + 1.
__device__ void multiply(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// A warp's attention for up to eight query heads, of which lane 4r + c has the softmax of head r,
// and the outputs of heads 2c and 2c + 1.
class GroupAttention {
 public:
  __device__ GroupAttention(const Chunk* queries, int heads) {
#pragma unroll
    for (int i = 0; i < 4; ++i)
      query_[i] =
          lane_row() < heads ? queries[lane_row() * kHeadChunks + 4 * i + lane_column()] : Chunk{};
  }

  // `k` and `v` point at the head in the page's first token, and tokens are `stride` chunks apart.
  __device__ void add_page(const Chunk* k, const Chunk* v, int stride, int tokens) {
    // begin: loads-as-fragments
    // A product may take its depth and its columns in any order. So each lane loads whole 16-byte
    // chunks that are its fragments as they stand, with no pass through shared memory. Slots past
    // the tail may hold NaN, which a weight of zero would not remove: they are loaded as zeros.
    const auto load = [&](const Chunk* head, int token, int chunk) {
      return token < tokens ? ptx::load(head + token * stride + chunk, ptx::evict_normal())
                            : Chunk{};
    };
    Chunk keys[2][4], values[4][2];
#pragma unroll
    for (int i = 0; i < 8; ++i)
      keys[i / 4][i % 4] = load(k, i / 4 * 8 + lane_row(), i % 4 * 4 + lane_column());
#pragma unroll
    for (int i = 0; i < 8; ++i)
      values[i / 2][i % 2] = load(v, own_token(i / 2), i % 2 * 8 + lane_row());
    // end: loads-as-fragments

    // begin: group-in-rows
    // The scores of all the group's heads, from one reading of the keys.
    float scores[2][4] = {};
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const uint32_t* q = query_[i / 4].words + i / 2 % 2 * 2;
      const uint32_t* key = keys[i % 2][i / 4].words + i / 2 % 2 * 2;
      multiply(scores[i % 2], {q[0], 0, q[1], 0}, key[0], key[1]);
    }
    // end: group-in-rows

    float weights[4];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      weights[i] = own_token(i) < tokens ? scores[i / 2][i % 2] : -INFINITY;
    const float shrink =
        softmax_.raise(fmaxf(fmaxf(weights[0], weights[1]), fmaxf(weights[2], weights[3])));
#pragma unroll
    for (float& weight : weights) weight = softmax_.weigh(weight);

    // The output is kept transposed, with channels as rows, so that no accumulator goes unused.
    // Product j takes channel j of each lane's two chunks, from two tokens to a register.
    const uint32_t first = pack_bf16(weights[0], weights[1]),
                   second = pack_bf16(weights[2], weights[3]);
    const float shrinks[2] = {of_output_head(shrink, 0), of_output_head(shrink, 1)};
#pragma unroll
    for (int j = 0; j < Chunk::kSize; ++j) {
      const auto pair = [&](int token, int chunk) {
        return __byte_perm(values[token][chunk].words[j / 2], values[token + 1][chunk].words[j / 2],
                           j % 2 == 0 ? 0x5410 : 0x7632);
      };
#pragma unroll
      for (int i = 0; i < 4; ++i) output_[j][i] *= shrinks[i % 2];
      multiply(output_[j], {pair(0, 0), pair(0, 1), pair(2, 0), pair(2, 1)}, first, second);
    }
  }

  // Stores the results of the first `heads` heads, from `slot` on.
  __device__ void store(Partials partials, int64_t slot, int heads) const {
    const RunningSoftmax::Totals totals = softmax_.finish();
    if (lane_row() < heads && lane_column() == 0)
      partials.log2_sum[slot + lane_row()] = totals.log2_sum;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int head = 2 * lane_column() + i % 2;
      const float normaliser = of_output_head(totals.normaliser, i % 2);
      auto* to = reinterpret_cast<Pack<float>*>(partials.output + (slot + head) * kHeadDim) +
                 2 * (i / 2 * 8 + lane_row());
      if (head >= heads) continue;
      to[0] = Pack<float>::of([&](int j) { return output_[j][i] * normaliser; });
      to[1] = Pack<float>::of([&](int j) { return output_[j + 4][i] * normaliser; });
    }
  }

 private:
  __device__ static int lane_row() { return threadIdx.x % kWarpSize / 4; }
  __device__ static int lane_column() { return threadIdx.x % 4; }
  // The four tokens of a page whose scores this lane holds.
  __device__ static int own_token(int i) { return i / 2 * 8 + 2 * lane_column() + i % 2; }
  // Fetches a value of the softmax for the first or the second head of this lane's output.
  __device__ static float of_output_head(float value, int which) {
    return __shfl_sync(0xFFFFFFFFu, value, 4 * (2 * lane_column() + which));
  }

  Chunk query_[4];
  RunningSoftmax softmax_;
  float output_[Chunk::kSize][4] = {};
};

}  // namespace kzoo::paged
