// The FP8 product with block scales, on Hopper's tensor cores.
#include "common/fp8_gemm.cuh"

#ifndef CLUSTER
#define CLUSTER 2
#endif

namespace {

using namespace kzoo::gemm;

// begin: tile-by-shape
// Prefill is bound by arithmetic, and wants the widest tile. Decode is bound by reading B, and
// wants enough tiles for every multiprocessor, each with many loads in flight.
using Wide = Tiling</*consumers*/ 2, /*columns*/ 256, /*stages*/ 4, CLUSTER>;
using Narrow = Tiling</*consumers*/ 1, /*columns*/ 64, /*stages*/ 12>;
// end: tile-by-shape

}  // namespace

extern "C" cudaError_t gemm_fp8(const __nv_fp8_e4m3* a, const float* a_scale,
                                const __nv_fp8_e4m3* b, const float* b_scale, __nv_bfloat16* d,
                                int64_t m, int64_t n, int64_t k, void* workspace,
                                cudaStream_t stream) {
  const Fp8Product product{a, a_scale, b, b_scale, d, m, n, k, 1};
  if (!product.supported()) return cudaErrorNotSupported;
  const OneGroup rows{int(m)};
  return m <= 2 * Narrow::kRows
             ? multiply_fp8<Narrow>(product, rows, count_tiles<Narrow>(m, n), stream)
             : multiply_fp8<Wide>(product, rows, count_tiles<Wide>(m, n), stream);
}
