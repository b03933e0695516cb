// What an entry point needs to size and start its launches.
#pragma once

#include <cuda_runtime.h>

// Returns from the calling function if a CUDA call fails.
#define KZOO_TRY(call)                                                      \
  do {                                                                      \
    if (const cudaError_t error = (call); error != cudaSuccess) return error; \
  } while (false)

namespace kzoo {

inline cudaError_t count_multiprocessors(int* count) {
  int device = 0;
  KZOO_TRY(cudaGetDevice(&device));
  return cudaDeviceGetAttribute(count, cudaDevAttrMultiProcessorCount, device);
}

}  // namespace kzoo
