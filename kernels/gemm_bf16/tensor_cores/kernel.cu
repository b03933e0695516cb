// The bf16 product on the tensor cores, at its simplest: load a stage, multiply it, and repeat.
#include "gemm_bf16/steps.cuh"

namespace {

using namespace kzoo;
using namespace kzoo::gemm;
using T = Tiling</*consumers*/ 2, /*columns*/ 256, /*stages*/ 1>;

constexpr int kThreads = T::kConsumerWarps * kWarpSize;

__global__ void __launch_bounds__(kThreads) multiply(const __grid_constant__ Maps maps, int steps) {
  auto& pipeline = dynamic_shared<Pipeline<T>>();
  const Tile tile{int(blockIdx.y) * T::kRows, int(blockIdx.x) * T::kColumns};
  const int warp = warp_index();
  pipeline.start();

  // begin: load-then-multiply
  float sums[T::kColumns / 2];
  Pipeline<T>::Cursor at;
  for (int step = 0; step < steps; ++step, at.advance()) {
    if (threadIdx.x == 0) pipeline.fill(at, maps, tile, step * kStepDepth);
    __syncwarp();
    pipeline.ring.wait_until_full(at);
    multiply_stage(pipeline, at, warp, sums, step > 0);
    wgmma::wait_for<0>(sums);
    pipeline.ring.release(at);
  }
  // end: load-then-multiply

  pipeline.store(sums, maps, tile, warp);
  pipeline.output[warp].finish();
}

}  // namespace

extern "C" cudaError_t gemm_bf16(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                 int64_t m, int64_t n, int64_t k, void* workspace,
                                 cudaStream_t stream) {
  if (!supported(m, n, k)) return cudaErrorNotSupported;
  Maps maps;
  KZOO_TRY(make_maps<T>(&maps, a, b, d, m, n, k));
  const dim3 blocks(ceil_div<int>(n, T::kColumns), ceil_div<int>(m, T::kRows));
  return Launch{blocks, kThreads, stream, sizeof(Pipeline<T>)}(multiply, maps,
                                                               ceil_div<int>(k, kStepDepth));
}
