// The two stages as two ordinary passes: all of t is written to the workspace, and then read back.
// Each pass runs at the speed of a copy, so what is left to gain is t's trip through HBM.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "common/pack.cuh"

namespace {

using kzoo::Pack;

constexpr int kParts = 4;
constexpr int kThreads = 256;

// A thread takes one 16-byte pack of t from each part. Outer is the matching pack of x or y.
template <class Partial, class Outer = Pack<__nv_bfloat16, Pack<Partial>::kSize>>
__global__ void produce(const __nv_bfloat16* __restrict__ x, Pack<Partial>* __restrict__ t,
                        int64_t packs) {
  const int64_t at = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (at >= packs) return;
#pragma unroll
  for (int part = 0; part < kParts; ++part) {
    const Outer in = reinterpret_cast<const Outer*>(x)[part * packs + at];
    t[part * packs + at] = Pack<Partial>::of([&](int i) { return in[i] * fabsf(in[i]); });
  }
}

template <class Partial, class Outer = Pack<__nv_bfloat16, Pack<Partial>::kSize>>
__global__ void consume(const Pack<Partial>* __restrict__ t, __nv_bfloat16* __restrict__ y,
                        int64_t packs, int mixes) {
  const int64_t at = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (at >= packs) return;
  const Pack<Partial> a = t[at], b = t[packs + at], c = t[2 * packs + at], d = t[3 * packs + at];
  for (int mix = 0; mix < mixes; ++mix) {
    const float inner = mix % 2 == 0 ? 1.0f : -1.0f;
    const float outer = mix < 2 ? 1.0f : -1.0f;
    reinterpret_cast<Outer*>(y)[mix * packs + at] =
        Outer::of([&](int i) { return (a[i] + inner * b[i]) + outer * (c[i] + inner * d[i]); });
  }
}

template <class Partial>
cudaError_t launch(const __nv_bfloat16* x, __nv_bfloat16* y, int64_t length, int mixes,
                   void* workspace, cudaStream_t stream) {
  const int64_t packs = length / Pack<Partial>::kSize;
  const int64_t blocks = kzoo::ceil_div<int64_t>(packs, kThreads);
  auto* t = static_cast<Pack<Partial>*>(workspace);
  produce<<<blocks, kThreads, 0, stream>>>(x, t, packs);
  consume<<<blocks, kThreads, 0, stream>>>(t, y, packs, mixes);
  return cudaGetLastError();
}

}  // namespace

extern "C" size_t l2_tile_exchange_workspace_bytes(int64_t length, int64_t mixes,
                                                   int64_t partial_bytes) {
  return kParts * length * partial_bytes;
}

extern "C" cudaError_t l2_tile_exchange(const __nv_bfloat16* x, __nv_bfloat16* y, int64_t length,
                                        int64_t mixes, int64_t partial_bytes, void* workspace,
                                        cudaStream_t stream) {
  if (length < 1 || length % 8 != 0 || mixes < 1 || mixes > kParts) return cudaErrorNotSupported;
  if (partial_bytes == 2) return launch<__nv_bfloat16>(x, y, length, mixes, workspace, stream);
  if (partial_bytes == 4) return launch<float>(x, y, length, mixes, workspace, stream);
  return cudaErrorNotSupported;
}
