// A producer and a consumer that run at the same time and pass tiles through L2.
//
// The columns are cut into chunks. A chunk's intermediate is four 64 KiB tiles, one from each part,
// and lives in one slot of the scratch memory. Four producer blocks write a tile each; four
// consumer blocks then read a quarter of every tile each, so each line has one reader.
#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "common/counter.cuh"
#include "common/l2.cuh"
#include "common/pack.cuh"

// Switches, so that each technique can be measured alone.
#ifndef TILE_KIB
#define TILE_KIB 64
#endif
#ifndef HINTS
#define HINTS 1
#endif
#ifndef DISCARD
#define DISCARD 1
#endif
// A test of the protocol: stale data often survives a discard, but never a store of NaN.
#ifndef POISON_FOR_DISCARD
#define POISON_FOR_DISCARD 0
#endif

namespace kzoo::exchange {

constexpr int kParts = 4;
constexpr int kPackBytes = 16;
constexpr int kTileBytes = TILE_KIB * 1024;
constexpr int kSlotBytes = kParts * kTileBytes;
constexpr int kTilePacks = kTileBytes / kPackBytes;
constexpr int kQuarterPacks = kTilePacks / kParts;
constexpr int kSlotsPerMiB = (1 << 20) / kSlotBytes;

// A thread holds 16 packs in 128 registers, so 512 threads fill a multiprocessor.
constexpr int kThreads = kTilePacks / 16;
constexpr int kBlocksPerSm = 512 / kThreads;

// How many chunks the producers may be ahead: few enough for their tiles to stay in L2.
constexpr int kLeadChunks = 12 * kSlotsPerMiB;

// A chunk's progress. Each counter goes from 0 to 4, and lies outside the lines that are discarded.
struct alignas(32) Progress {
  uint32_t produced;
  uint32_t consumed;
};

// One call's tensors and scratch. Partial is the type of the intermediate.
template <class Partial>
struct Exchange {
  using Inner = Pack<Partial>;
  using Outer = Pack<__nv_bfloat16, Inner::kSize>;

  const Outer* x;
  Outer* y;
  Inner* scratch;
  Progress* progress;
  int packs;  // in one part
  int mixes;
  int chunks;
  int slots;

  __device__ Inner* tile(int chunk, int part) const {
    return scratch + (int64_t{chunk % slots} * kParts + part) * kTilePacks;
  }
};

// The workspace: the slots, and after them a Progress for each chunk, to be zeroed before a launch.
struct Layout {
  int chunks;
  int slots;

  Layout(int64_t length, int64_t partial_bytes, int max_slots)
      : chunks(ceil_div<int64_t>(length * partial_bytes, kTileBytes)),
        slots(std::min(chunks, max_slots)) {}

  size_t scratch_bytes() const { return size_t(slots) * kSlotBytes; }
  size_t progress_bytes() const { return chunks * sizeof(Progress); }
  size_t bytes() const { return scratch_bytes() + progress_bytes(); }

  template <class Partial>
  Exchange<Partial> bind(const __nv_bfloat16* x, __nv_bfloat16* y, int64_t length, int mixes,
                         void* workspace) const {
    using E = Exchange<Partial>;
    return {reinterpret_cast<const typename E::Outer*>(x),
            reinterpret_cast<typename E::Outer*>(y),
            static_cast<typename E::Inner*>(workspace),
            reinterpret_cast<Progress*>(static_cast<char*>(workspace) + scratch_bytes()),
            int(length / E::Inner::kSize),
            mixes,
            chunks,
            slots};
  }
};

inline bool supported(int64_t length, int64_t mixes, int64_t partial_bytes) {
  return length > 0 && length <= (int64_t{1} << 32) && length % 8 == 0 && mixes >= 1 &&
         mixes <= kParts && (partial_bytes == 2 || partial_bytes == 4);
}

// begin: streaming-policy
// x, y and a tile's last read will not be touched again. They should leave L2 before a tile that
// has been written and has yet to be read.
__device__ inline ptx::L2Policy streaming() {
  return HINTS ? ptx::evict_first() : ptx::evict_normal();
}
__device__ inline ptx::L2Policy staying() {
  return HINTS ? ptx::evict_last() : ptx::evict_normal();
}
// end: streaming-policy

// Block `worker` of `workers` produces every workers-th tile.
template <class Partial>
__device__ void produce(const Exchange<Partial>& e, int worker, int workers) {
  using Inner = typename Exchange<Partial>::Inner;
  constexpr int kPacks = kTilePacks / kThreads;
  bool pacing = true;

  for (int item = worker; item < e.chunks * kParts; item += workers) {
    const int chunk = item / kParts;
    const int part = item % kParts;

    // begin: streaming-loads
    // Load the input first: the wait for a slot then hides behind it.
    const int first = chunk * kTilePacks + threadIdx.x;
    typename Exchange<Partial>::Outer in[kPacks] = {};
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      const int at = first + k * kThreads;
      if (at < e.packs) in[k] = ptx::load(e.x + int64_t{part} * e.packs + at, streaming());
    }
    // end: streaming-loads

    // begin: acquire-slot
    if (threadIdx.x == 0) {
      // For speed, stay close to the consumers. If none is running, stop waiting for them.
      constexpr int kPatience = 1024;
      if (pacing && chunk >= kLeadChunks && kLeadChunks < e.slots) {
        pacing = try_wait_for(&e.progress[chunk - kLeadChunks].consumed, kParts, kPatience);
      }
      // For safety, wait until the slot's last tenant has been read and discarded.
      if (chunk >= e.slots) wait_for(&e.progress[chunk - e.slots].consumed, kParts);
    }
    __syncthreads();
    // end: acquire-slot

    // begin: publish-tile
    // Store the tile. The barrier puts every thread's stores before thread 0's release.
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      const Inner t = Inner::of([&](int i) { return in[k][i] * fabsf(in[k][i]); });
      ptx::store(e.tile(chunk, part) + threadIdx.x + k * kThreads, t, staying());
    }
    __syncthreads();
    if (threadIdx.x == 0) ptx::increment_release(&e.progress[chunk].produced);
    // end: publish-tile
  }
}

// begin: discard-tiles
// Drops one quarter of each of a chunk's tiles from L2, so that their dirty lines are never written
// to HBM. Every read of them must have completed: afterwards their contents are indeterminate.
template <class Partial>
__device__ void discard_quarters(const Exchange<Partial>& e, int chunk, int quarter) {
  constexpr int kLinePacks = ptx::kL2LineBytes / kPackBytes;
  constexpr int kQuarterLines = kQuarterPacks / kLinePacks;
  static_assert(kQuarterPacks % kLinePacks == 0, "discard works on whole 128-byte lines");
#pragma unroll
  for (int k = 0; k < kParts * kQuarterLines / kThreads; ++k) {
    const int at = threadIdx.x + k * kThreads;

    auto* line = e.tile(chunk, at / kQuarterLines) + quarter * kQuarterPacks +
                 at % kQuarterLines * kLinePacks;
    if (POISON_FOR_DISCARD) {
      for (int i = 0; i < kLinePacks; ++i) line[i] = {{~0u, ~0u, ~0u, ~0u}};
    } else {
      ptx::discard_l2_line(line);
    }
  }
}
// end: discard-tiles

// Block `worker` of `workers` consumes every workers-th quarter of a chunk.
template <class Partial>
__device__ void consume(const Exchange<Partial>& e, int worker, int workers) {
  using Outer = typename Exchange<Partial>::Outer;
  constexpr int kPacks = kQuarterPacks / kThreads;

  for (int item = worker; item < e.chunks * kParts; item += workers) {
    const int chunk = item / kParts;
    const int quarter = item % kParts;
    const int first = quarter * kQuarterPacks + threadIdx.x;

    // begin: receive-tiles
    // Wait for all four producers. The barrier passes thread 0's acquire on to the block.
    if (threadIdx.x == 0) wait_for(&e.progress[chunk].produced, kParts);
    __syncthreads();
    typename Exchange<Partial>::Inner t[kPacks][kParts];
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        t[k][part] = ptx::load(e.tile(chunk, part) + first + k * kThreads, streaming());
      }
    }
    // end: receive-tiles

    // begin: discard-after-last-read
    // The barrier puts every load before any discard.
    __syncthreads();
    if (DISCARD) discard_quarters(e, chunk, quarter);
    if (chunk + e.slots < e.chunks) {
      // The slot will be written again, and a discard that landed after that would destroy live
      // data. So another barrier puts every discard before the release.
      if (DISCARD) __syncthreads();
      if (threadIdx.x == 0) ptx::increment_release(&e.progress[chunk].consumed);
    } else if (threadIdx.x == 0) {
      ptx::increment_relaxed(&e.progress[chunk].consumed);  // it only sets the producers' pace
    }
    // end: discard-after-last-read

    // Mix the parts from the registers, now that the slot is free.
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      const int at = chunk * kTilePacks + first + k * kThreads;
      Outer mixed[kParts];
#pragma unroll
      for (int mix = 0; mix < kParts; ++mix) {
        const float inner = mix % 2 == 0 ? 1.0f : -1.0f;
        const float outer = mix < 2 ? 1.0f : -1.0f;
        mixed[mix] = Outer::of([&](int i) {
          return (t[k][0][i] + inner * t[k][1][i]) + outer * (t[k][2][i] + inner * t[k][3][i]);
        });
      }
#pragma unroll
      for (int mix = 0; mix < kParts; ++mix) {
        if (at < e.packs && mix < e.mixes)
          ptx::store(e.y + int64_t{mix} * e.packs + at, mixed[mix], streaming());
      }
    }
  }
}

}  // namespace kzoo::exchange
