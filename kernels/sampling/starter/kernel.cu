// Top-k and top-p sampling, written simply: a block for each row bisects for the least probability
// that is kept, and then draws among the tokens at or above it.
#include <cuda_runtime.h>

#include "common/reduce.cuh"
#include "sampling/uniform.cuh"

namespace {

using namespace kzoo;

constexpr int kThreads = 1024;

__global__ void sample(const float* probability, const int32_t* top_k, const float* top_p,
                       const int64_t* seed, int32_t* token, int vocabulary) {
  const int64_t row = blockIdx.x;
  const float* p = probability + row * vocabulary;

  // Positive floats are ordered as their bits are. A NaN compares false, and so counts as zero.
  int rejected = 0, kept = __float_as_int(INFINITY);
  while (kept - rejected > 1) {
    const int middle = rejected + (kept - rejected) / 2;
    float count = 0, mass = 0;
    for (int i = threadIdx.x; i < vocabulary; i += kThreads) {
      if (p[i] > __int_as_float(middle)) ++count, mass += p[i];
    }
    count = block_sum(count);
    __syncthreads();
    mass = block_sum(mass);
    __syncthreads();
    (count < top_k[row] && (mass < top_p[row] || top_p[row] >= 1) ? kept : rejected) = middle;
  }

  // Give each kept token an exponential waiting time at the rate p. The first to end is the draw.
  __shared__ unsigned long long earliest;
  if (threadIdx.x == 0) earliest = ~0ull;
  __syncthreads();
  unsigned long long own = ~0ull;
  for (int i = threadIdx.x; i < vocabulary; i += kThreads) {
    if (!(p[i] >= __int_as_float(kept))) continue;
    const unsigned long long time = __float_as_uint(-log1pf(-uniform(seed[row], i)) / p[i]);
    own = min(own, time << 32 | i);
  }
  atomicMin(&earliest, own);
  __syncthreads();
  if (threadIdx.x == 0) token[row] = static_cast<int32_t>(earliest);  // -1 if there was none
}

}  // namespace

extern "C" cudaError_t sampling(const float* probability, const int32_t* top_k, const float* top_p,
                                const int64_t* seed, int32_t* token, int64_t batch,
                                int64_t vocabulary, void* workspace, cudaStream_t stream) {
  if (batch > INT32_MAX || vocabulary > (1 << 24)) return cudaErrorNotSupported;
  sample<<<batch, kThreads, 0, stream>>>(probability, top_k, top_p, seed, token, vocabulary);
  return cudaGetLastError();
}
