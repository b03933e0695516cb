// All the experts' FP8 products in one launch, which finds its tiles from counts on the device.
#include "common/fp8_gemm.cuh"

namespace {

using namespace kzoo::gemm;

// begin: experts
// The host never reads these, so the launch can be captured in a graph and replayed on new counts.
struct Experts {
  const int32_t* start;
  const int32_t* count;
  int experts;

  __device__ int groups() const { return experts; }
  __device__ int first_row(int expert) const { return __ldg(start + expert); }
  __device__ int row_count(int expert) const { return __ldg(count + expert); }
};
// end: experts

template <class T>
cudaError_t launch(const Fp8Product& p, Experts experts, int64_t max_tokens, cudaStream_t stream) {
  return multiply_fp8<T>(p, experts, p.groups * count_tiles<T>(max_tokens, p.n), stream);
}

}  // namespace

extern "C" cudaError_t grouped_gemm_fp8(const __nv_fp8_e4m3* a, const float* a_scale,
                                        const __nv_fp8_e4m3* b, const float* b_scale,
                                        const int32_t* start, const int32_t* count,
                                        __nv_bfloat16* d, int64_t experts, int64_t rows,
                                        int64_t tokens, int64_t max_tokens, int64_t n, int64_t k,
                                        void* workspace, cudaStream_t stream) {
  const Fp8Product product{a, a_scale, b, b_scale, d, rows, n, k, experts};
  if (!product.supported()) return cudaErrorNotSupported;
  const Experts groups{start, count, int(experts)};

  // begin: tile-by-average
  // The average expert chooses the tile: rows past an expert's count are multiplied for nothing.
  using Low = Tiling</*consumers*/ 1, /*columns*/ 128, /*stages*/ 8>;
  using Alone = Tiling</*consumers*/ 2, /*columns*/ 256, /*stages*/ 4>;
  using Paired = Tiling</*consumers*/ 2, /*columns*/ 256, /*stages*/ 4, /*cluster*/ 2>;
  const int64_t average = tokens / experts;
  if (average <= Low::kRows) return launch<Low>(product, groups, max_tokens, stream);
  if (average < 2 * Paired::kRows) return launch<Alone>(product, groups, max_tokens, stream);
  return launch<Paired>(product, groups, max_tokens, stream);
  // end: tile-by-average
}
