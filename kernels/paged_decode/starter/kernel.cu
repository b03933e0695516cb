// Paged decode on the ordinary fp32 units. A warp takes one head of one request through all its
// tokens, and each lane holds four of the 128 channels.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include "common/simple_attention.cuh"

namespace {

using namespace kzoo;

constexpr int kPageTokens = 16;

__global__ void attend(const Channels* q, const Channels* k_pool, const Channels* v_pool,
                       const int32_t* start, const int32_t* page, const int32_t* tail, Channels* o,
                       int kv_heads, int group) {
  const int64_t request = blockIdx.x, head = blockIdx.y;
  const int64_t own = (request * gridDim.y + head) * kWarpSize + threadIdx.x;
  SimpleAttention attention(q[own]);
  for (int entry = start[request]; entry < start[request + 1]; ++entry) {
    const int tokens = entry + 1 == start[request + 1] ? tail[request] : kPageTokens;
    for (int slot = 0; slot < tokens; ++slot) {
      const int64_t token = int64_t{page[entry]} * kPageTokens + slot;
      const int64_t at = (token * kv_heads + head / group) * kWarpSize + threadIdx.x;
      attention.add(k_pool[at], v_pool[at]);
    }
  }
  o[own] = attention.output();
}

}  // namespace

extern "C" cudaError_t paged_decode(const __nv_bfloat16* q, const __nv_bfloat16* k_pool,
                                    const __nv_bfloat16* v_pool, const int32_t* start,
                                    const int32_t* page, const int32_t* tail, __nv_bfloat16* o,
                                    int64_t batch, int64_t pages, int64_t max_pages,
                                    int64_t kv_heads, int64_t group, void* workspace,
                                    cudaStream_t stream) {
  if (batch > INT32_MAX || kv_heads * group > 65535) return cudaErrorNotSupported;
  attend<<<dim3(batch, kv_heads * group), kWarpSize, 0, stream>>>(
      reinterpret_cast<const Channels*>(q), reinterpret_cast<const Channels*>(k_pool),
      reinterpret_cast<const Channels*>(v_pool), start, page, tail, reinterpret_cast<Channels*>(o),
      kv_heads, group);
  return cudaGetLastError();
}
