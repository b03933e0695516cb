// The tile exchange as one cooperative launch, in which half the blocks produce and half consume.
// They share a small ring of slots, and each side waits for the other.
#include <cooperative_groups.h>

#include "common/launch.cuh"
#include "l2_tile_exchange/stages.cuh"

#ifndef SCRATCH_MIB
#define SCRATCH_MIB 16
#endif

namespace {

using namespace kzoo::exchange;

constexpr int kRingSlots = SCRATCH_MIB * kSlotsPerMiB;

// begin: two-roles
template <class Partial>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm) produce_or_consume(Exchange<Partial> e) {
  // Zeroing the counters here is quicker than a memset before the launch.
  for (int chunk = blockIdx.x * kThreads + threadIdx.x; chunk < e.chunks;
       chunk += gridDim.x * kThreads)
    e.progress[chunk] = {};
  cooperative_groups::this_grid().sync();

  const int workers = gridDim.x / 2;
  if (blockIdx.x < workers) {
    produce(e, blockIdx.x, workers);
  } else {
    consume(e, blockIdx.x - workers, workers);
  }
}

// A cooperative launch either has all its blocks resident at once or fails. So no block waits for
// one that cannot start.
template <class Partial>
cudaError_t launch(Exchange<Partial> e, cudaStream_t stream) {
  int multiprocessors = 0;
  KZOO_TRY(kzoo::count_multiprocessors(&multiprocessors));
  const int workers = std::min(multiprocessors * kBlocksPerSm / 2, e.chunks * kParts);

  void* arguments[] = {&e};
  return cudaLaunchCooperativeKernel(produce_or_consume<Partial>, 2 * workers, kThreads, arguments,
                                     0, stream);
}
// end: two-roles

}  // namespace

extern "C" size_t l2_tile_exchange_workspace_bytes(int64_t length, int64_t mixes,
                                                   int64_t partial_bytes) {
  return Layout(length, partial_bytes, kRingSlots).bytes();
}

extern "C" cudaError_t l2_tile_exchange(const __nv_bfloat16* x, __nv_bfloat16* y, int64_t length,
                                        int64_t mixes, int64_t partial_bytes, void* workspace,
                                        cudaStream_t stream) {
  if (!supported(length, mixes, partial_bytes)) return cudaErrorNotSupported;
  const Layout layout(length, partial_bytes, kRingSlots);
  return partial_bytes == 2
             ? launch(layout.bind<__nv_bfloat16>(x, y, length, mixes, workspace), stream)
             : launch(layout.bind<float>(x, y, length, mixes, workspace), stream);
}
