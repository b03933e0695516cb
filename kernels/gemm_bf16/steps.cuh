// The loops along K that the rungs of the bf16 ladder share.
#pragma once

#include "common/gemm_pipeline.cuh"

namespace kzoo::gemm {

constexpr int kStepDepth = kSwizzleBytes / sizeof(__nv_bfloat16);

// TMA needs rows that are multiples of 16 bytes. It takes care of ragged tiles.
inline bool supported(int64_t m, int64_t n, int64_t k) {
  constexpr int64_t kLargest = 1 << 20;
  return m > 0 && n > 0 && k > 0 && m <= kLargest && n <= kLargest && k <= kLargest && n % 8 == 0 &&
         k % 8 == 0;
}

// begin: multiply-stage
// Starts the products of one stage for a consumer warp's warpgroup, as one group.
template <class T, int kCount>
__device__ void multiply_stage(Pipeline<T>& pipeline, typename Pipeline<T>::Cursor at, int warp,
                               float (&sums)[kCount], bool add) {
  const wgmma::Descriptor a = pipeline.rows_of_a(at, warp);
  const wgmma::Descriptor b(pipeline.b[at.stage].rows[0]);
  wgmma::begin_products(sums);
#pragma unroll
  for (int i = 0; i < wgmma::kSlices; ++i)
    wgmma::multiply_bf16(sums, a.slice(i), b.slice(i), add || i > 0);
  wgmma::commit();
}
// end: multiply-stage

// begin: consume-ring
struct Idle {
  __device__ void operator()() const {}
};

// Multiplies the next `steps` stages of the ring into `sums`, and calls meanwhile() during each.
template <class T, int kCount, class Meanwhile = Idle>
__device__ void multiply_steps(Pipeline<T>& pipeline, typename Pipeline<T>::Cursor& at, int warp,
                               int steps, float (&sums)[kCount], Meanwhile meanwhile = {}) {
  auto previous = at;
  for (int step = 0; step < steps; ++step) {
    pipeline.ring.wait_until_full(at);
    multiply_stage(pipeline, at, warp, sums, step > 0);
    // With this stage's products queued, wait for the last stage's: only then is that one free.
    wgmma::wait<1>();
    if (step > 0) pipeline.ring.release(previous);
    previous = at;
    at.advance();
    meanwhile();
  }
  wgmma::wait_for<0>(sums);
  pipeline.ring.release(previous);
}
// end: consume-ring

}  // namespace kzoo::gemm
