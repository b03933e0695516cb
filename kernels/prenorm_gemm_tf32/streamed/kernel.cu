// A thin TF32 product and each row's sum of squares, in one pass over A at the speed of reading it.
#include <algorithm>

#include "common/launch.cuh"
#include "common/reduce.cuh"
#include "common/tma.cuh"
#include "common/wgmma.cuh"
#include "prenorm_gemm_tf32/splits.cuh"

#ifndef A_POLICY
#define A_POLICY evict_first
#endif
#ifndef B_POLICY
#define B_POLICY evict_last
#endif

namespace {

using namespace kzoo;
using namespace kzoo::prenorm;

constexpr int kRows = wgmma::kRows;
constexpr int kColumns = 32;                              // TMA fills those past n with zeros
constexpr int kBoxDepth = kSwizzleBytes / sizeof(float);  // so a step of B is two boxes

constexpr int kStages = 6;
constexpr int kThreads = kWarpgroupSize + kWarpSize;

constexpr int kBlocksPerSm = 2;

using Cursor = Ring<kStages>::Cursor;

struct Shared {
  SwizzledTile<kRows> a[kStages];
  SwizzledTile<kColumns> b[kStages][2];
  Ring<kStages> ring;
};

// 64 rows of one split. Block b takes items b, b + blocks and so on, and its ring runs on through
// all.
struct Item {
  int top, split, begin, end;  // the last two are steps
};

struct Problem {
  int m, n, steps, splits;

  __host__ __device__ int items() const { return ceil_div(m, kRows) * splits; }

  __device__ Item item(int index) const {
    const int split = index % splits;
    return {index / splits * kRows, split, first_step(split, splits, steps),
            first_step(split + 1, splits, steps)};
  }
};

// begin: cache-policies
__device__ void produce(Shared& shared, Cursor& at, const CUtensorMap& a, const CUtensorMap& b,
                        Item item) {
  // A is read once, so its lines should leave L2 first. B is read by every block, and should stay.
  const ptx::L2Policy stream = ptx::A_POLICY();
  const ptx::L2Policy keep = ptx::B_POLICY();
  for (int step = item.begin; step < item.end; ++step, at.advance()) {
    const int depth = step * kStepDepth;
    Mbarrier& full = shared.ring.begin_filling(at, sizeof shared.a[0] + sizeof shared.b[0]);
    ptx::tma_load(&shared.a[at.stage], a, {depth, item.top}, full, stream);
    ptx::tma_load(&shared.b[at.stage][0], b, {depth, 0}, full, keep);
    ptx::tma_load(&shared.b[at.stage][1], b, {depth + kBoxDepth, 0}, full, keep);
  }
}
// end: cache-policies

// begin: through-registers
// Starts the products of half a stage. A bf16 shifted left is both an fp32 and a TF32, so the same
// register is squared here and then goes to the tensor cores.
__device__ void multiply_half(Shared& shared, int stage, int half, float (&sums)[kColumns / 2],
                              float (&squares)[2]) {
  uint32_t a[wgmma::kSlices][4];
#pragma unroll
  for (int i = 0; i < 4 * wgmma::kSlices; ++i) {
    const std::byte* chunk =
        shared.a[stage].chunk(wgmma::thread_row() + i % 2 * 8, half * wgmma::kSlices + i / 4);
    const uint32_t value =
        uint32_t{reinterpret_cast<const uint16_t*>(chunk)[threadIdx.x % 4 + i % 4 / 2 * 4]} << 16;
    squares[i % 2] += __uint_as_float(value) * __uint_as_float(value);
    a[i / 4][i % 4] = value;
  }
  const wgmma::Descriptor b(shared.b[stage][half].rows[0]);
  wgmma::begin_products(sums);
#pragma unroll
  for (int i = 0; i < wgmma::kSlices; ++i) wgmma::multiply_tf32(sums, a[i], b.slice(i), true);
  wgmma::commit();
}
// end: through-registers

__device__ void consume(Shared& shared, Cursor& at, Problem problem, Item item, float* d,
                        float* squares) {
  float sums[kColumns / 2] = {};
  float own_squares[2] = {};

  // begin: two-halves
  // One half's registers are read by the tensor cores while the other's are filled.
  Cursor previous = at;
  for (int step = item.begin; step < item.end; ++step, previous = at, at.advance()) {
    shared.ring.wait_until_full(at);
    multiply_half(shared, at.stage, 0, sums, own_squares);
    wgmma::wait<1>();
    if (step > item.begin) shared.ring.release(previous);
    multiply_half(shared, at.stage, 1, sums, own_squares);
    wgmma::wait<1>();
  }
  wgmma::wait_for<0>(sums);
  shared.ring.release(previous);
  // end: two-halves

  // Store this thread's two rows. Four lanes share each, and combine their squares.
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = item.top + wgmma::thread_row() + 8 * half;
    const int64_t output_row = int64_t{item.split} * problem.m + row;
    const float row_squares = quad_sum(own_squares[half]);
    if (row >= problem.m) continue;
    if (threadIdx.x % 4 == 0) squares[output_row] = row_squares;
#pragma unroll
    for (int j = 0; j < kColumns / 8; ++j) {
      auto* to =
          reinterpret_cast<float2*>(d + output_row * problem.n + 8 * j + wgmma::thread_column());
      if (8 * j < problem.n) *to = {sums[4 * j + 2 * half], sums[4 * j + 2 * half + 1]};
    }
  }
}

__global__ void __launch_bounds__(kThreads)
    multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* d,
             float* squares, Problem problem) {
  auto& shared = dynamic_shared<Shared>();
  if (threadIdx.x == 0) shared.ring.init(kWarpgroupSize / kWarpSize);
  __syncthreads();

  Cursor at;
  if (warp_index() * kWarpSize < kWarpgroupSize) {
    for (int i = blockIdx.x; i < problem.items(); i += gridDim.x)
      consume(shared, at, problem, problem.item(i), d, squares);
  } else if (threadIdx.x == kWarpgroupSize) {
    for (int i = blockIdx.x; i < problem.items(); i += gridDim.x)
      produce(shared, at, a, b, problem.item(i));
  }
}

}  // namespace

extern "C" cudaError_t prenorm_gemm_tf32(const __nv_bfloat16* a, const float* b, float* d,
                                         float* squares, int64_t m, int64_t n, int64_t k,
                                         int64_t splits, void* workspace, cudaStream_t stream) {
  if (m > (1 << 24) || n > kColumns || n % 8 != 0 || k > (1 << 30) || k % kStepDepth != 0 ||
      splits > 4096) {
    return cudaErrorNotSupported;
  }
  CUtensorMap a_map, b_map;
  KZOO_TRY(make_tensor_map(&a_map, a, {int(k), int(m), 1}, kStepDepth, kRows));
  KZOO_TRY(make_tensor_map(&b_map, b, {int(k), int(n), 1}, kBoxDepth, kColumns));
  const Problem problem{int(m), int(n), int(k / kStepDepth), int(splits)};
  int multiprocessors = 0;
  KZOO_TRY(count_multiprocessors(&multiprocessors));
  const int blocks = std::min(problem.items(), kBlocksPerSm * multiprocessors);
  return Launch{blocks, kThreads, stream, sizeof(Shared)}(multiply, a_map, b_map, d, squares,
                                                          problem);
}
