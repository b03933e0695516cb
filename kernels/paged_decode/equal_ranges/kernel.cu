// Paged decode at the speed of reading the cache. The page table is cut into equal ranges, whatever
// the requests' lengths. A warp takes one range of one key head, for its whole group of queries,
// and a second kernel merges the ranges of each request.
#include <algorithm>

#include "common/launch.cuh"
#include "common/ragged.cuh"
#include "group_attention.cuh"

#ifndef WAVES
#define WAVES 1
#endif

namespace {

using namespace kzoo;
using namespace kzoo::paged;

constexpr int kBlockWarps = 4;
constexpr int kBlocksPerSm = 3;
constexpr int kWantedWarps = WAVES * 132 * kBlocksPerSm * kBlockWarps;  // one wave fills an H100
constexpr int kMergeWarps = 32;

struct Plan {
  int batch, pages, kv_heads, group;
  int range_pages;

  Plan(int batch, int pages, int kv_heads, int group)
      : batch(batch), pages(pages), kv_heads(kv_heads), group(group) {
    constexpr int kLeastPages = 4;
    range_pages =
        std::max(kLeastPages, ceil_div(pages, std::max(1, kWantedWarps / warps_per_range())));
  }

  __host__ __device__ int heads() const { return kv_heads * group; }
  __host__ __device__ int warps_per_range() const { return kv_heads * ceil_div(group, kTileHeads); }
  __host__ __device__ int ranges() const { return ceil_div(pages, range_pages); }

  // begin: slot-of-segment
  // From one segment to the next the range or the request goes up, so their sum names a slot of its
  // own. No kernel has to count the segments first.
  __device__ int64_t slot(int range, int request, int head) const {
    return int64_t(range + request) * heads() + head;
  }
  size_t slots() const { return size_t(ranges() + batch) * heads(); }
  // end: slot-of-segment
};

__global__ void __launch_bounds__(kBlockWarps* kWarpSize, kBlocksPerSm)
    attend_ranges(const Chunk* q, const Chunk* k_pool, const Chunk* v_pool, const int32_t* start,
                  const int32_t* page, const int32_t* tail, Partials partials, Plan plan) {
  // Neighbouring warps take the key heads of one range, which lie side by side in each page.
  const int warp = blockIdx.x * kBlockWarps + threadIdx.x / kWarpSize;
  const int range = warp / plan.warps_per_range();
  const int kv_head = warp % plan.kv_heads;
  const int in_group = warp % plan.warps_per_range() / plan.kv_heads * kTileHeads;
  const int head = kv_head * plan.group + in_group;
  const int heads = min(kTileHeads, plan.group - in_group);
  const int stride = plan.kv_heads * kHeadChunks;
  ptx::launch_dependents();
  if (range >= plan.ranges()) return;

  // begin: equal-ranges
  // A range may hold the end of one request and the start of others: one segment for each.
  int entry = range * plan.range_pages;
  const int range_end = min(entry + plan.range_pages, plan.pages);
  int next_page = page[entry];
  for (int request = find_part(start, plan.batch, entry); entry < range_end; ++request) {
    GroupAttention attention(q + (int64_t{request} * plan.heads() + head) * kHeadChunks, heads);
    const int request_end = start[request + 1];
    const int last_tokens = tail[request];
    for (; entry < min(range_end, request_end); ++entry) {
      // The next page's number is fetched a step ahead. Offsets into a pool need 64 bits.
      const int64_t at = int64_t{next_page} * kPageTokens * stride + kv_head * kHeadChunks;
      next_page = page[min(entry + 1, range_end - 1)];
      attention.add_page(k_pool + at, v_pool + at, stride,
                         entry + 1 == request_end ? last_tokens : kPageTokens);
    }
    attention.store(partials, plan.slot(range, request, head), heads);
  }
  // end: equal-ranges
}

// begin: merge-partials
// Results over disjoint tokens merge exactly, as a mean weighted by their sums of exponentials.
struct Merged {
  float log2_sum;
  float4 output;

  // `other` must have seen a token.
  __device__ void add(const Merged& other) {
    const float top = fmaxf(log2_sum, other.log2_sum);
    const float own = ptx::exp2_fast(log2_sum - top), theirs = ptx::exp2_fast(other.log2_sum - top);
    const float share = theirs / (own + theirs);
    output = {output.x + share * (other.output.x - output.x),
              output.y + share * (other.output.y - output.y),
              output.z + share * (other.output.z - output.z),
              output.w + share * (other.output.w - output.w)};
    log2_sum = top + __log2f(own + theirs);
  }
};
// end: merge-partials

// A block for each head of each request. Its warps share the segments, and a lane has 4 channels.
__global__ void merge_ranges(const int32_t* start, Partials partials, uint2* o, Plan plan) {
  __shared__ Merged of_warp[kMergeWarps][kWarpSize];
  const int request = blockIdx.x, head = blockIdx.y, lane = threadIdx.x, warp = threadIdx.y;
  const int first = start[request] / plan.range_pages;
  const int segments = (start[request + 1] - 1) / plan.range_pages - first + 1;
  ptx::wait_for_prerequisite();

  Merged merged{-INFINITY, {}};
#pragma unroll 8
  for (int i = warp; i < segments; i += blockDim.y) {
    const int64_t slot = plan.slot(first + i, request, head);
    merged.add({partials.log2_sum[slot],
                reinterpret_cast<const float4*>(partials.output + slot * kHeadDim)[lane]});
  }
  of_warp[warp][lane] = merged;
  __syncthreads();
  if (warp > 0) return;
  for (int other = 1; other < min(segments, blockDim.y); ++other) merged.add(of_warp[other][lane]);
  const float4 result = merged.output;
  o[(int64_t{request} * plan.heads() + head) * kWarpSize + lane] = {pack_bf16(result.x, result.y),
                                                                    pack_bf16(result.z, result.w)};
}

bool supported(int64_t batch, int64_t pages, int64_t kv_heads, int64_t group) {
  return std::min({batch, kv_heads, group}) > 0 && batch <= pages && pages <= (1 << 30) &&
         kv_heads * group <= 4096;
}

}  // namespace

extern "C" size_t paged_decode_workspace_bytes(int64_t batch, int64_t pages, int64_t max_pages,
                                               int64_t kv_heads, int64_t group) {
  if (!supported(batch, pages, kv_heads, group)) return 0;
  return Plan(batch, pages, kv_heads, group).slots() * (kHeadDim + 1) * sizeof(float);
}

extern "C" cudaError_t paged_decode(const __nv_bfloat16* q, const __nv_bfloat16* k_pool,
                                    const __nv_bfloat16* v_pool, const int32_t* start,
                                    const int32_t* page, const int32_t* tail, __nv_bfloat16* o,
                                    int64_t batch, int64_t pages, int64_t max_pages,
                                    int64_t kv_heads, int64_t group, void* workspace,
                                    cudaStream_t stream) {
  if (!supported(batch, pages, kv_heads, group)) return cudaErrorNotSupported;
  const Plan plan(batch, pages, kv_heads, group);
  const Partials partials{static_cast<float*>(workspace),
                          static_cast<float*>(workspace) + plan.slots() * kHeadDim};

  const int blocks = ceil_div(plan.ranges() * plan.warps_per_range(), kBlockWarps);
  attend_ranges<<<blocks, kBlockWarps * kWarpSize, 0, stream>>>(
      reinterpret_cast<const Chunk*>(q), reinterpret_cast<const Chunk*>(k_pool),
      reinterpret_cast<const Chunk*>(v_pool), start, page, tail, partials, plan);
  KZOO_TRY(cudaGetLastError());

  const int merge_warps = std::clamp<int64_t>(max_pages / plan.range_pages / 8, 1, kMergeWarps);
  const Launch merge{.blocks = dim3(batch, plan.heads()),
                     .threads = dim3(kWarpSize, merge_warps),
                     .stream = stream,
                     .overlap = true};
  return merge(merge_ranges, start, partials, reinterpret_cast<uint2*>(o), plan);
}
