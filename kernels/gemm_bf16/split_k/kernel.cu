// The bf16 product for every shape. Large ones go to pairs of persistent blocks. Where the output
// has too few tiles to occupy the GPU, several blocks share each tile's depth.
#include "gemm_bf16/persistent.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::gemm;
using Narrow = Tiling</*consumers*/ 2, /*columns*/ 128, /*stages*/ 6>;

constexpr int kAddThreads = 256;

// begin: count-splits
// As many as bring the blocks near one for each multiprocessor, while each still has work enough.
int count_splits(int64_t m, int64_t n, int64_t k) {
  constexpr int kWantedBlocks = 132;
  constexpr int kLeastSteps = 8;
  return std::min(kWantedBlocks / count_tiles<Narrow>(m, n), k / (kLeastSteps * kStepDepth));
}
// end: count-splits

// begin: partial-sums
// Split z of a tile goes to partials[z], in fp32. With no atomics, the bits are the same every
// time.
__global__ void __launch_bounds__(Narrow::kThreads, 1)
    multiply_splits(const __grid_constant__ Maps maps, float* partials, int m, int n, int steps) {
  auto& pipeline = dynamic_shared<Pipeline<Narrow>>();
  const Tile tile{int(blockIdx.y) * Narrow::kRows, int(blockIdx.x) * Narrow::kColumns};
  const int begin = steps * blockIdx.z / gridDim.z;
  const int end = steps * (blockIdx.z + 1) / gridDim.z;
  ptx::launch_dependents();

  Pipeline<Narrow>::Cursor at;
  const auto produce = [&] {
    // B is streamed, and must not push A or the partial sums out of L2.
    for (int step = begin; step < end; ++step, at.advance()) {
      pipeline.fill(at, maps, tile, step * kStepDepth, 0, ptx::evict_first());
    }
  };
  const auto consume = [&](int warp) {
    float sums[Narrow::kColumns / 2];
    multiply_steps(pipeline, at, warp, end - begin, sums);
#pragma unroll
    for (int i = 0; i < Narrow::kColumns / 2; i += 2) {
      const int row = tile.row + wgmma::thread_row() + i % 4 * 4;
      const int column = tile.column + wgmma::thread_column() + i / 4 * 8;
      float* to = partials + (blockIdx.z * m + row) * n + column;
      if (row < m && column < n) *reinterpret_cast<float2*>(to) = {sums[i], sums[i + 1]};
    }
  };
  pipeline.run_roles(produce, consume);
}

// It is launched early and waits here, which hides its launch behind the products.
__global__ void add_splits(const float4* partials, uint2* d, int quads, int splits) {
  const int at = blockIdx.x * kAddThreads + threadIdx.x;
  ptx::wait_for_prerequisite();
  if (at >= quads) return;
  float4 sum = {};
  for (int split = 0; split < splits; ++split) {
    const float4 part = partials[split * quads + at];
    sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
  }
  d[at] = {pack_bf16(sum.x, sum.y), pack_bf16(sum.z, sum.w)};
}
// end: partial-sums

}  // namespace

extern "C" size_t gemm_bf16_workspace_bytes(int64_t m, int64_t n, int64_t k) {
  const int splits = supported(m, n, k) ? count_splits(m, n, k) : 0;
  return splits < 2 ? 0 : splits * m * n * sizeof(float);
}

extern "C" cudaError_t gemm_bf16(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                 int64_t m, int64_t n, int64_t k, void* workspace,
                                 cudaStream_t stream) {
  if (!supported(m, n, k)) return cudaErrorNotSupported;
  const int splits = count_splits(m, n, k);
  if (splits < 2 && m > Narrow::kRows) return multiply_persistently<2>(a, b, d, m, n, k, stream);
  if (splits < 2) return multiply_persistently<1>(a, b, d, m, n, k, stream);

  Maps maps;
  KZOO_TRY(make_maps<Narrow>(&maps, a, b, d, m, n, k));
  const dim3 blocks(ceil_div<int>(n, Narrow::kColumns), ceil_div<int>(m, Narrow::kRows), splits);
  const Launch products{blocks, Narrow::kThreads, stream, sizeof(Pipeline<Narrow>)};
  KZOO_TRY(products(multiply_splits, maps, static_cast<float*>(workspace), m, n,
                    ceil_div<int>(k, kStepDepth)));

  const int quads = m * n / 4;
  const Launch additions{.blocks = ceil_div(quads, kAddThreads),
                         .threads = kAddThreads,
                         .stream = stream,
                         .overlap = true};
  return additions(add_splits, static_cast<const float4*>(workspace), reinterpret_cast<uint2*>(d),
                   quads, splits);
}
