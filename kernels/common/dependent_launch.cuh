// Programmatic dependent launch: a kernel starts while the one before it in its stream still runs.
// It needs sm_90.
#pragma once

#include <cuda_runtime.h>

namespace kzoo {
namespace ptx {

// Once every block has called this or ended, the next kernel may start. It is not obliged to.
__device__ inline void launch_dependents() { asm volatile("griddepcontrol.launch_dependents;"); }

// Waits until the kernel before this one has ended and its writes are visible.
__device__ inline void wait_for_prerequisite() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

}  // namespace ptx

// Launches a kernel that may overlap the one before it in the stream.
template <class... Parameters, class... Arguments>
cudaError_t launch_dependent(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                             cudaStream_t stream, Arguments... arguments) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, threads, 0, stream, &overlap, 1};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace kzoo
