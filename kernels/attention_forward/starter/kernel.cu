// Causal attention on the ordinary fp32 units. A warp takes one query of one head through its keys,
// and each lane holds four of the 128 channels.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include "common/simple_attention.cuh"

namespace {

using namespace kzoo;

constexpr int kWarps = 8;

__global__ void attend(const Channels* q, const Channels* k, const Channels* v, Channels* o,
                       float* lse, int64_t queries, int64_t keys, int kv_heads, int group) {
  const int64_t query = int64_t{blockIdx.x} * kWarps + threadIdx.y;
  const int64_t head = blockIdx.y, heads = gridDim.y, sequence = blockIdx.z;
  if (query >= queries) return;

  const int64_t own = ((sequence * queries + query) * heads + head) * kWarpSize + threadIdx.x;
  SimpleAttention attention(q[own]);
  for (int64_t key = 0; key <= query + keys - queries; ++key) {
    const int64_t at =
        ((sequence * keys + key) * kv_heads + head / group) * kWarpSize + threadIdx.x;
    attention.add(k[at], v[at]);
  }
  o[own] = attention.output();
  if (threadIdx.x == 0) lse[(sequence * heads + head) * queries + query] = attention.log_sum();
}

}  // namespace

extern "C" cudaError_t attention_forward(const __nv_bfloat16* q, const __nv_bfloat16* k,
                                         const __nv_bfloat16* v, __nv_bfloat16* o, float* lse,
                                         int64_t batch, int64_t queries, int64_t keys,
                                         int64_t kv_heads, int64_t group, void* workspace,
                                         cudaStream_t stream) {
  if (batch > 65535 || kv_heads * group > 65535 || queries > INT32_MAX)
    return cudaErrorNotSupported;
  const dim3 blocks(ceil_div<int64_t>(queries, kWarps), kv_heads * group, batch);
  attend<<<blocks, dim3(kWarpSize, kWarps), 0, stream>>>(
      reinterpret_cast<const Channels*>(q), reinterpret_cast<const Channels*>(k),
      reinterpret_cast<const Channels*>(v), reinterpret_cast<Channels*>(o), lse, queries, keys,
      kv_heads, group);
  return cudaGetLastError();
}
