// The tiles of causal attention, and the order in which persistent blocks take them.
#pragma once

#include "common/pack.cuh"

#ifndef SECTION_MIB
#define SECTION_MIB 32
#endif

namespace kzoo::attention {

constexpr int kHeadDim = 128;
constexpr int kTileQueries = 128;
constexpr int kTileKeys = 128;

// The queries from `query` on, of one head of one sequence.
struct Work {
  int sequence;
  int head;
  int query;
  int key_tiles;  // that it sees; zero means that there is no work left
};

struct Problem {
  int batch;
  int queries;
  int keys;
  int heads;
  int group;

  __host__ __device__ int query_tiles() const { return ceil_div(queries, kTileQueries); }
  __host__ __device__ int tiles() const { return batch * heads * query_tiles(); }

  // The last key that a query sees, which is negative if it sees none.
  __device__ int last_key(int query) const { return min(query + keys - queries, keys - 1); }

  // begin: longest-first
  // Heads are taken in sections whose keys and values fit in L2. Within a section the longest tiles
  // come first, so that the short ones fill the gaps at the end.
  __device__ Work work(int index) const {
    if (index >= tiles()) return {};
    constexpr int kSectionKeys = (SECTION_MIB << 20) / (2 * kHeadDim * sizeof(__nv_bfloat16));
    const int section_heads = min(max(1, kSectionKeys / keys) * group, batch * heads);
    const int first = index / (section_heads * query_tiles()) * section_heads;
    const int width = min(section_heads, batch * heads - first);
    const int within = index - first * query_tiles();

    const int head = first + within % width;
    const int query = (query_tiles() - 1 - within / width) * kTileQueries;
    // A tile that sees no key still takes one masked step, which yields its zeros.
    return {head / heads, head % heads, query,
            max(last_key(query + kTileQueries - 1), 0) / kTileKeys + 1};
  }
  // end: longest-first
};

}  // namespace kzoo::attention
