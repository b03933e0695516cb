// Roles for the warpgroups of a block, and for the blocks of a cluster. They need sm_90a.
#pragma once

#include <cstdint>

#include "common/pack.cuh"

namespace kzoo {

constexpr int kWarpgroupSize = 4 * kWarpSize;

// Through a shuffle, so that the compiler knows it to be the same in all lanes, and can keep what
// derives from it in uniform registers.
__device__ inline int warp_index() { return __shfl_sync(0xFFFFFFFFu, threadIdx.x / kWarpSize, 0); }

namespace ptx {

// begin: setmaxnreg
// A whole warpgroup gives registers up, or waits for those that another has given up. The kernel
// needs __launch_bounds__(threads, 1), and each role must be one branch of a single if.
template <int kRegisters>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}
// end: setmaxnreg

// Named barrier `id`, from 1 to 15, opens when `threads` have arrived at it or wait at it.
__device__ inline void wait_at_barrier(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__device__ inline void arrive_at_barrier(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__device__ inline int rank_in_cluster() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

// A barrier for every thread of the cluster, which also orders their accesses to shared memory.
__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

}  // namespace ptx
}  // namespace kzoo
