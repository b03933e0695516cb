// The tile exchange as two kernels that overlap in one stream.
//
// Nothing guarantees that two kernels run together, and a profiler keeps them apart. So every chunk
// has a slot of its own, and the producer can always finish alone. That scratch is far larger than
// L2, but when the kernels do overlap, discard keeps all of it from reaching HBM.
#include "common/launch.cuh"
#include "l2_tile_exchange/stages.cuh"

namespace {

using namespace kzoo::exchange;

constexpr int kSlotForEveryChunk = INT32_MAX;

// begin: overlapped-kernels
template <class Partial>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm) producer(Exchange<Partial> e) {
  // The consumer starts only when every producer block is running, so it cannot crowd them out.
  kzoo::ptx::launch_dependents();
  produce(e, blockIdx.x, gridDim.x);
}

template <class Partial>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm) consumer(Exchange<Partial> e) {
  consume(e, blockIdx.x, gridDim.x);
  // The counters ordered the tiles. This makes the end of the consumer the end of both kernels.
  kzoo::ptx::wait_for_prerequisite();
}

template <class Partial>
cudaError_t launch(Exchange<Partial> e, const Layout& layout, cudaStream_t stream) {
  int multiprocessors = 0;
  KZOO_TRY(kzoo::count_multiprocessors(&multiprocessors));
  // Each kernel takes half of every multiprocessor, which leaves room for the other.
  const int workers = std::min(multiprocessors * kBlocksPerSm / 2, e.chunks * kParts);
  KZOO_TRY(cudaMemsetAsync(e.progress, 0, layout.progress_bytes(), stream));
  producer<<<workers, kThreads, 0, stream>>>(e);
  KZOO_TRY(cudaGetLastError());
  return kzoo::Launch{.blocks = workers, .threads = kThreads, .stream = stream, .overlap = true}(
      consumer<Partial>, e);
}
// end: overlapped-kernels

}  // namespace

extern "C" size_t l2_tile_exchange_workspace_bytes(int64_t length, int64_t mixes,
                                                   int64_t partial_bytes) {
  return Layout(length, partial_bytes, kSlotForEveryChunk).bytes();
}

extern "C" cudaError_t l2_tile_exchange(const __nv_bfloat16* x, __nv_bfloat16* y, int64_t length,
                                        int64_t mixes, int64_t partial_bytes, void* workspace,
                                        cudaStream_t stream) {
  if (!supported(length, mixes, partial_bytes)) return cudaErrorNotSupported;
  const Layout layout(length, partial_bytes, kSlotForEveryChunk);
  return partial_bytes == 2
             ? launch(layout.bind<__nv_bfloat16>(x, y, length, mixes, workspace), layout, stream)
             : launch(layout.bind<float>(x, y, length, mixes, workspace), layout, stream);
}
