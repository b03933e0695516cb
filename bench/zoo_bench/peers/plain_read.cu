// Reads a buffer and does nothing with it: the least that any pass over it can cost.
#include <cuda_runtime.h>

#include "common/l2.cuh"
#include "common/pack.cuh"

namespace {

using Bytes = kzoo::Pack<float>;

constexpr int kThreads = 256;
constexpr int kLoads = 4;

__global__ void read_all(const Bytes* data, int64_t count, uint32_t* never_written,
                         bool evict_first) {
  const auto policy = evict_first ? kzoo::ptx::evict_first() : kzoo::ptx::evict_normal();
  Bytes loaded[kLoads] = {};
  for (int k = 0; k < kLoads; ++k) {
    const int64_t at = (int64_t{blockIdx.x} * kLoads + k) * kThreads + threadIdx.x;
    if (at < count) loaded[k] = kzoo::ptx::load(data + at, policy);
  }
  uint32_t all = 0;
  for (int k = 0; k < kLoads; ++k) {
    for (int w = 0; w < Bytes::kWords; ++w) all ^= loaded[k].words[w];
  }
  if (all == 0x12345678 && never_written != nullptr) *never_written = all;
}

}  // namespace

extern "C" void plain_read(const void* data, int64_t bytes, bool evict_first, cudaStream_t stream) {
  const int64_t count = bytes / sizeof(Bytes);
  read_all<<<kzoo::ceil_div<int64_t>(count, kThreads * kLoads), kThreads, 0, stream>>>(
      static_cast<const Bytes*>(data), count, nullptr, evict_first);
}
