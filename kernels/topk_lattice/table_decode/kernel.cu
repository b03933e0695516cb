// Search over lattice codes, decoded through a table in shared memory straight into the operands of
// the tensor cores. It reads an eighth of the bytes that the vectors would take.
#include <algorithm>

#include "common/launch.cuh"
#include "common/tile_dots.cuh"
#include "common/top_k.cuh"
#include "topk_lattice/codes.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::lattice;
using namespace kzoo::top_k;

constexpr int kQueries = 16;
constexpr int kThreads = 256;
constexpr int kWarpRows = 64;
constexpr int kTileRows = kThreads / kWarpSize * kWarpRows;
constexpr int kLaneCodes = 4;               // one 8-byte load
constexpr int kStepCodes = 4 * kLaneCodes;  // four lanes share a row
constexpr int kMaxCodes = 64;

struct Shared {
  uint32_t points[kPoints];
  // For each code that a lane takes, the two operands that its two products need.
  uint4 queries[kMaxCodes / 4][2][kWarpSize];
  Selection<kQueries, 192> selection;
};

// begin: decode-in-registers
// Register j gets values j and j + 4. In the mantissa of 1024, or four bits up in that of 64, a
// nibble is already an fp16. So two values cost a mask, a subtraction and a product.
__device__ void decode(const Shared& shared, uint32_t code, uint2 lengths, uint32_t (&values)[4]) {
  const uint32_t point = shared.points[code & kPointMask];
  const auto length =
      same_bits<__half2>(__byte_perm(lengths.x, lengths.y, (code >> kPointBits) * 0x2222 + 0x1010));
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    uint32_t biased;  // (point & mask) | exponent, which the compiler would make two instructions
    asm("lop3.b32 %0, %1, %2, %3, 0xEA;"
        : "=r"(biased)
        : "r"(point >> j / 2 * 8), "r"(j % 2 ? 0x00F000F0 : 0x000F000F),
          "r"(j % 2 ? 0x54005400 : 0x64006400));
    const __half2 bias = __float2half2_rn((j % 2 ? 64 : 1024) + kCoordinateBias);
    values[j] = same_bits<uint32_t>(__hmul2(__hsub2(same_bits<__half2>(biased), bias), length));
  }
}

// A product may take its depth in any order, so the queries are put once into the order of the
// codes.
__device__ void stage_queries(Shared& shared, Rows queries, int first, int count) {
  for (int at = threadIdx.x; at < queries.chunks / 4 * kWarpSize; at += kThreads) {
    const int slot = at / kWarpSize, lane = at % kWarpSize;
    const int code = slot / kLaneCodes * kStepCodes + lane % 4 * kLaneCodes + slot % kLaneCodes;
    const Halves upper = queries[first + min(lane / 4, count - 1)][code];
    const Halves lower = queries[first + min(lane / 4 + 8, count - 1)][code];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const auto pair = [&](const Halves& q, int selector) {
        return __byte_perm(q.words[half], q.words[half + 2], selector);
      };
      shared.queries[slot][half][lane] = {pair(upper, 0x5410), pair(lower, 0x5410),
                                          pair(upper, 0x7632), pair(lower, 0x7632)};
    }
  }
}
// end: decode-in-registers

__global__ void __launch_bounds__(kThreads, 2)
    search_codes(Rows queries, const uint2* codes, const int32_t* points, const uint2* lengths,
                 int rows, PartialLists partial) {
  auto& shared = portable_shared<Shared>();
  const int first = blockIdx.x * kQueries, count = min(kQueries, partial.queries - first);
  const int lane = threadIdx.x % kWarpSize, warp_row = threadIdx.x / kWarpSize * kWarpRows;
  const int steps = queries.chunks / kStepCodes;
  const Span span = Span{0, rows}.part(blockIdx.y, partial.lists, kTileRows);
  const uint2 own_lengths = *lengths;

  // begin: table-in-shared
#pragma unroll 8
  for (int i = threadIdx.x; i < kPoints; i += kThreads) shared.points[i] = points[i];
  stage_queries(shared, queries, first, count);
  shared.selection.clear(count);
  // end: table-in-shared

  // The codes are loaded a step ahead of their use. Rows past the end repeat the last.
  uint2 next[kWarpRows / 8];
  const auto load = [&](int tile, int step) {
#pragma unroll
    for (int j = 0; j < kWarpRows / 8; ++j) {
      const int64_t row = min(tile + warp_row + 8 * j + lane / 4, span.end - 1);
      next[j] = codes[(row * steps + step) * 4 + lane % 4];
    }
  };
  load(span.begin, 0);

  for (int tile = span.begin; tile < span.end; tile += kTileRows) {
    Dots<kQueries, kWarpRows> dots{0, tile + warp_row};
    for (int step = 0; step < steps; ++step) {
      uint2 own[kWarpRows / 8];
#pragma unroll
      for (int j = 0; j < kWarpRows / 8; ++j) own[j] = next[j];
      step + 1 < steps ? load(tile, step + 1) : load(tile + kTileRows, 0);
#pragma unroll
      for (int i = 0; i < kLaneCodes; ++i) {
        const uint4 a = shared.queries[step * kLaneCodes + i][0][lane],
                    b = shared.queries[step * kLaneCodes + i][1][lane];
#pragma unroll
        for (int j = 0; j < kWarpRows / 8; ++j) {
          uint32_t values[4];
          decode(shared, (i < 2 ? own[j].x : own[j].y) >> i % 2 * 16 & 0xFFFF, own_lengths, values);
          ptx::multiply_f16(dots.sums[0][j], {a.x, a.y, a.z, a.w}, values[0], values[1]);
          ptx::multiply_f16(dots.sums[0][j], {b.x, b.y, b.z, b.w}, values[2], values[3]);
        }
      }
    }
    shared.selection.absorb_dots(partial.k, dots, span.end);
  }
  shared.selection.write(count, partial.k,
                         [&](int i) { return partial.list(first + i, blockIdx.y); });
}

// Each block loads the table, so there is just one wave of them.
PartialLists plan(int queries, int rows, int k) {
  return {nullptr, queries,
          std::clamp(2 * 132 / ceil_div(queries, kQueries), 1, ceil_div(rows, kTileRows)), k};
}

}  // namespace

extern "C" size_t topk_lattice_workspace_bytes(int64_t queries, int64_t rows, int64_t dim,
                                               int64_t k) {
  return supported(queries, rows, k) ? plan(queries, rows, k).bytes() : 0;
}

extern "C" cudaError_t topk_lattice(const __half* query, const uint16_t* code,
                                    const int32_t* points, const __half* lengths, float* score,
                                    int32_t* id, int64_t queries, int64_t rows, int64_t dim,
                                    int64_t k, void* workspace, cudaStream_t stream) {
  if (!supported(queries, rows, k) || dim % (kStepCodes * kCodeValues) != 0 ||
      dim > kMaxCodes * kCodeValues)
    return cudaErrorNotSupported;
  PartialLists partial = plan(queries, rows, k);
  partial.keys = static_cast<Key*>(workspace);
  const Launch launch{dim3(ceil_div<int>(queries, kQueries), partial.lists), kThreads, stream,
                      sizeof(Shared)};
  KZOO_TRY(launch(search_codes, Rows(query, dim), reinterpret_cast<const uint2*>(code), points,
                  reinterpret_cast<const uint2*>(lengths), rows, partial));
  return partial.merge(score, id, stream);
}
