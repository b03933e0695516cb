// The bf16 product with a thread that only loads, running ahead of the warps that only multiply.
#include "gemm_bf16/steps.cuh"

#ifndef STAGES
#define STAGES 4
#endif

namespace {

using namespace kzoo;
using namespace kzoo::gemm;
using T = Tiling</*consumers*/ 2, /*columns*/ 256, STAGES>;

__global__ void __launch_bounds__(T::kThreads, 1)
    multiply(const __grid_constant__ Maps maps, int steps) {
  auto& pipeline = dynamic_shared<Pipeline<T>>();
  const Tile tile{int(blockIdx.y) * T::kRows, int(blockIdx.x) * T::kColumns};
  Pipeline<T>::Cursor at;

  // begin: producer-and-consumers
  const auto produce = [&] {
    for (int step = 0; step < steps; ++step, at.advance()) {
      pipeline.fill(at, maps, tile, step * kStepDepth);
    }
  };
  const auto consume = [&](int warp) {
    float sums[T::kColumns / 2];
    multiply_steps(pipeline, at, warp, steps, sums);
    pipeline.store(sums, maps, tile, warp);
  };
  pipeline.run_roles(produce, consume);
  // end: producer-and-consumers
}

}  // namespace

extern "C" cudaError_t gemm_bf16(const __nv_bfloat16* a, const __nv_bfloat16* b, __nv_bfloat16* d,
                                 int64_t m, int64_t n, int64_t k, void* workspace,
                                 cudaStream_t stream) {
  if (!supported(m, n, k)) return cudaErrorNotSupported;
  Maps maps;
  KZOO_TRY(make_maps<T>(&maps, a, b, d, m, n, k));
  const dim3 blocks(ceil_div<int>(n, T::kColumns), ceil_div<int>(m, T::kRows));
  return Launch{blocks, T::kThreads, stream, sizeof(Pipeline<T>)}(multiply, maps,
                                                                  ceil_div<int>(k, kStepDepth));
}
