// A thin TF32 product and each row's sum of squares, in one pass over A at the speed of reading it.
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
#ifndef STAGES
#define STAGES 6
#endif

namespace {

using namespace kzoo;
using namespace kzoo::prenorm;

constexpr int kRows = wgmma::kRows;
constexpr int kColumns = 32;                              // TMA fills those past n with zeros
constexpr int kBoxDepth = kSwizzleBytes / sizeof(float);  // so a step of B is two boxes
constexpr int kSlices = kStepDepth / 8;
constexpr int kStages = STAGES;
constexpr int kThreads = kWarpgroupSize + kWarpSize;

struct Shared {
  SwizzledTile<kRows> a[kStages];
  SwizzledTile<kColumns> b[kStages][2];
  Ring<kStages> ring;
};

__device__ void produce(Shared& shared, const CUtensorMap& a, const CUtensorMap& b, int begin,
                        int end) {
  // begin: cache-policies
  // A is read once, so its lines should leave L2 first. B is read by every block, and should stay.
  const ptx::L2Policy stream = ptx::A_POLICY();
  const ptx::L2Policy keep = ptx::B_POLICY();
  Ring<kStages>::Cursor at;
  for (int depth = begin * kStepDepth; depth < end * kStepDepth;
       depth += kStepDepth, at.advance()) {
    Mbarrier& full = shared.ring.begin_filling(at, sizeof shared.a[0] + sizeof shared.b[0]);
    ptx::tma_load(&shared.a[at.stage], a, {depth, int(blockIdx.x) * kRows}, full, stream);
    ptx::tma_load(&shared.b[at.stage][0], b, {depth, 0}, full, keep);
    ptx::tma_load(&shared.b[at.stage][1], b, {depth + kBoxDepth, 0}, full, keep);
  }
  // end: cache-policies
}

__device__ void consume(Shared& shared, int steps, float (&sums)[kColumns / 2],
                        float (&squares)[2]) {
  const int lane_in_row = threadIdx.x % 4;
  Ring<kStages>::Cursor at;
  for (int step = 0; step < steps; ++step, at.advance()) {
    shared.ring.wait_until_full(at);

    // begin: through-registers
    // Read this thread's values of A. A bf16 shifted left is both an fp32 and a TF32, so the same
    // register is squared here and then goes to the tensor cores.
    uint32_t a[kSlices][4];
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const std::byte* chunk = shared.a[at.stage].chunk(wgmma::thread_row() + 8 * (i % 2), slice);
        a[slice][i] = uint32_t{reinterpret_cast<const uint16_t*>(chunk)[lane_in_row + 4 * (i / 2)]}
                      << 16;
        squares[i % 2] += __uint_as_float(a[slice][i]) * __uint_as_float(a[slice][i]);
      }
    }
    wgmma::begin_products(sums);
#pragma unroll
    for (int slice = 0; slice < kSlices; ++slice) {
      const wgmma::Descriptor b(shared.b[at.stage][slice / wgmma::kSlices].rows[0]);
      wgmma::multiply_tf32(sums, a[slice], b.slice(slice % wgmma::kSlices), true);
    }
    wgmma::commit();
    wgmma::wait_for<0>(sums);  // before the next step overwrites the registers of A
    // end: through-registers
    shared.ring.release(at);
  }
}

__global__ void __launch_bounds__(kThreads)
    multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* d,
             float* squares, int m, int n, int steps) {
  auto& shared = dynamic_shared<Shared>();
  const int split = blockIdx.y;
  const int begin = first_step(split, gridDim.y, steps);
  const int end = first_step(split + 1, gridDim.y, steps);
  if (threadIdx.x == 0) shared.ring.init(kWarpgroupSize / kWarpSize);
  __syncthreads();

  if (warp_index() * kWarpSize == kWarpgroupSize) {
    if (threadIdx.x == kWarpgroupSize) produce(shared, a, b, begin, end);
    return;
  }
  float sums[kColumns / 2] = {};
  float own_squares[2] = {};
  consume(shared, end - begin, sums, own_squares);

  // Store this thread's two rows. Four lanes share each, and combine their squares.
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = blockIdx.x * kRows + wgmma::thread_row() + 8 * half;
    const int64_t output_row = int64_t{split} * m + row;
    const float row_squares = quad_sum(own_squares[half]);
    if (row < m && threadIdx.x % 4 == 0) squares[output_row] = row_squares;
#pragma unroll
    for (int j = 0; j < kColumns / 8; ++j) {
      auto* to = reinterpret_cast<float2*>(d + output_row * n + 8 * j + wgmma::thread_column());
      if (row < m && 8 * j < n) *to = {sums[4 * j + 2 * half], sums[4 * j + 2 * half + 1]};
    }
  }
}

}  // namespace

extern "C" cudaError_t prenorm_gemm_tf32(const __nv_bfloat16* a, const float* b, float* d,
                                         float* squares, int64_t m, int64_t n, int64_t k,
                                         int64_t splits, void* workspace, cudaStream_t stream) {
  if (m > (1 << 30) || n > kColumns || n % 8 != 0 || k > (1 << 30) || k % kStepDepth != 0 ||
      splits > 65535) {
    return cudaErrorNotSupported;
  }
  CUtensorMap a_map, b_map;
  KZOO_TRY(make_tensor_map(&a_map, a, {int(k), int(m), 1}, kStepDepth, kRows));
  KZOO_TRY(make_tensor_map(&b_map, b, {int(k), int(n), 1}, kBoxDepth, kColumns));
  const dim3 blocks(ceil_div<int>(m, kRows), splits);
  return Launch{blocks, kThreads, stream, sizeof(Shared)}(multiply, a_map, b_map, d, squares, m, n,
                                                          k / kStepDepth);
}
