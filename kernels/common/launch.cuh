// What an entry point needs to size and start its launches.
#pragma once

#include <cuda_runtime.h>

// Returns from the calling function if a CUDA call fails.
#define KZOO_TRY(call)                                                        \
  do {                                                                        \
    if (const cudaError_t error = (call); error != cudaSuccess) return error; \
  } while (false)

namespace kzoo {

inline cudaError_t count_multiprocessors(int* count) {
  int device = 0;
  KZOO_TRY(cudaGetDevice(&device));
  return cudaDeviceGetAttribute(count, cudaDevAttrMultiProcessorCount, device);
}

// A launch with what <<<...>>> cannot say. Clusters and overlap need sm_90.
struct Launch {
  dim3 blocks;
  dim3 threads;
  cudaStream_t stream;
  size_t shared_bytes = 0;  // which may exceed the default limit of 48 KiB
  unsigned cluster = 1;     // blocks in a cluster, along x
  bool overlap = false;     // it may start while the kernel before it in the stream still runs

  template <class... Parameters, class... Arguments>
  cudaError_t operator()(void (*kernel)(Parameters...), const Arguments&... arguments) const {
    if (shared_bytes > 0) {
      KZOO_TRY(
          cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    }
    cudaLaunchAttribute attributes[2] = {};
    unsigned count = 0;
    if (cluster > 1) {
      attributes[count].id = cudaLaunchAttributeClusterDimension;
      attributes[count++].val.clusterDim = {cluster, 1, 1};
    }
    if (overlap) {
      attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    const cudaLaunchConfig_t config{blocks, threads, shared_bytes, stream, attributes, count};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
  }
};

namespace ptx {

// Once every block has called this or ended, a kernel launched with `overlap` may start. It is not
// obliged to.
__device__ inline void launch_dependents() { asm volatile("griddepcontrol.launch_dependents;"); }

// Waits until the kernel before this one has ended and its writes are visible.
__device__ inline void wait_for_prerequisite() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

}  // namespace ptx
}  // namespace kzoo
