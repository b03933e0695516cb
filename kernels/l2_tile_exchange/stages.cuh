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
#ifndef HINTS
#define HINTS 1
#endif
#ifndef DISCARD
#define DISCARD 1
#endif
// A test of the protocol: stale data often survives a discard, but never a NaN written in its
// place.
#ifndef POISON_FOR_DISCARD
#define POISON_FOR_DISCARD 0
#endif
#ifndef LEAD_MIB
#define LEAD_MIB 16
#endif
#ifndef THREADS
#define THREADS 512
#endif
#ifndef PACKS
#define PACKS 8
#endif
#ifndef RESIDENT
#define RESIDENT 1024
#endif
#ifndef SCRATCH_STORE
#define SCRATCH_STORE evict_last
#endif
#ifndef SCRATCH_LOAD
#define SCRATCH_LOAD evict_first
#endif
#ifndef OUTPUT_STORE
#define OUTPUT_STORE evict_first
#endif

namespace kzoo::exchange {

constexpr int kParts = 4;
constexpr int kThreads = THREADS;
constexpr int kPackBytes = 16;
constexpr int kBlocksPerSm = RESIDENT / THREADS;
constexpr int kTileBytes = kThreads * PACKS * kPackBytes;
constexpr int kSlotBytes = kParts * kTileBytes;
constexpr int kTilePacks = kTileBytes / kPackBytes;
constexpr int kQuarterPacks = kTilePacks / kParts;
constexpr int kSlotsPerMiB = (1 << 20) / kSlotBytes;

// How many chunks the producers may be ahead: few enough for their tiles to stay in L2.
constexpr int kLeadChunks = LEAD_MIB * kSlotsPerMiB;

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
  int64_t packs;  // in one part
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
            length / E::Inner::kSize,
            mixes,
            chunks,
            slots};
  }
};

inline bool supported(int64_t length, int64_t mixes, int64_t partial_bytes) {
  return length > 0 && length <= (int64_t{1} << 36) && length % 8 == 0 && mixes >= 1 &&
         mixes <= kParts && (partial_bytes == 2 || partial_bytes == 4);
}

// begin: streaming-policy
// x and y are touched once, so they should leave L2 before a tile that has yet to be read.
__device__ inline ptx::L2Policy streaming() {
  return HINTS ? ptx::evict_first() : ptx::evict_normal();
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
    const int64_t first = int64_t{chunk} * kTilePacks + threadIdx.x;
    typename Exchange<Partial>::Outer in[kPacks] = {};
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      const int64_t at = first + k * kThreads;
      if (at < e.packs) in[k] = ptx::load(e.x + part * e.packs + at, streaming());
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
      ptx::store(e.tile(chunk, part) + threadIdx.x + k * kThreads, t,
                 HINTS ? ptx::SCRATCH_STORE() : ptx::evict_normal());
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
  for (int k = 0; k < ceil_div(kParts * kQuarterLines, kThreads); ++k) {
    const int at = threadIdx.x + k * kThreads;
    if (at >= kParts * kQuarterLines) break;
    auto* line = e.tile(chunk, at / kQuarterLines) + quarter * kQuarterPacks +
                 at % kQuarterLines * kLinePacks;
    if (POISON_FOR_DISCARD) {
      memset(line, 0xFF, ptx::kL2LineBytes);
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
        t[k][part] = ptx::load(e.tile(chunk, part) + first + k * kThreads,
                               HINTS ? ptx::SCRATCH_LOAD() : ptx::evict_normal());
      }
    }
    // end: receive-tiles

    // begin: discard-after-last-read
    // The first barrier puts every load before any discard. The second puts every discard before
    // the release: one that landed after the slot's next write would destroy live data.
    __syncthreads();
    if (DISCARD) {
      discard_quarters(e, chunk, quarter);
      __syncthreads();
    }
    if (threadIdx.x == 0) ptx::increment_release(&e.progress[chunk].consumed);
      // end: discard-after-last-read

      // Mix the parts from the registers, now that the slot is free.
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      const int64_t at = int64_t{chunk} * kTilePacks + first + k * kThreads;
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
          ptx::store(e.y + mix * e.packs + at, mixed[mix],
                     HINTS ? ptx::OUTPUT_STORE() : ptx::evict_normal());
      }
    }
  }
}

}  // namespace kzoo::exchange
