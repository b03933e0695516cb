// Rotary embedding, written simply: a thread for each pair of channels, with its angle in fp64.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "rope/frequencies.cuh"

namespace {

using kzoo::rotary::Frequencies;

__global__ void rotate(const __nv_bfloat16* x, const int32_t* position, bool interleaved,
                       Frequencies frequencies, __nv_bfloat16* y) {
  const int64_t head_start = (int64_t{blockIdx.x} * gridDim.y + blockIdx.y) * 2 * blockDim.x;
  x += head_start;
  y += head_start;
  const int pair = threadIdx.x;
  const int pairs = frequencies.rotary_dim / 2;

  // The channels past the rotary ones pass through.
  const bool adjacent = interleaved || pair >= pairs;
  const int first = adjacent ? 2 * pair : pair;
  const int second = adjacent ? first + 1 : first + pairs;
  double sine = 0, cosine = 1;
  if (pair < pairs)
    sincospi(2.0 * position[blockIdx.x] * frequencies.turns_per_position(pair), &sine, &cosine);

  const float u = x[first], v = x[second];
  y[first] = __float2bfloat16(u * cosine - v * sine);
  y[second] = __float2bfloat16(u * sine + v * cosine);
}

}  // namespace

extern "C" cudaError_t rope(const __nv_bfloat16* q, const __nv_bfloat16* k, const int32_t* position,
                            int32_t interleaved, float base, float factor, float low, float high,
                            float original_context, __nv_bfloat16* q_out, __nv_bfloat16* k_out,
                            int64_t tokens, int64_t q_heads, int64_t k_heads, int64_t head_dim,
                            int64_t rotary_dim, void* workspace, cudaStream_t stream) {
  if (tokens > INT32_MAX || q_heads > 65535 || k_heads > 65535 || head_dim > 2048)
    return cudaErrorNotSupported;
  const Frequencies frequencies{base, factor, low, high, original_context, int(rotary_dim)};
  rotate<<<dim3(tokens, q_heads), head_dim / 2, 0, stream>>>(q, position, interleaved, frequencies,
                                                             q_out);
  rotate<<<dim3(tokens, k_heads), head_dim / 2, 0, stream>>>(k, position, interleaved, frequencies,
                                                             k_out);
  return cudaGetLastError();
}
