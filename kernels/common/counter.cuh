// Counters in global memory by which one block tells another that data is ready. They need sm_70.
#pragma once

#include <cstdint>

namespace kzoo {
namespace ptx {

// begin: release-acquire
// Adds one, after all that this thread has written or has met at a barrier is visible device-wide.
__device__ inline void increment_release(uint32_t* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

// Adds one, and orders nothing. It saves the fence, which waits for all earlier writes to land.
__device__ inline void increment_relaxed(uint32_t* counter) {
  asm volatile("red.relaxed.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

// Reads a counter. Later accesses see all that came before the increments that it counts.
__device__ inline uint32_t load_acquire(const uint32_t* counter) {
  uint32_t value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
}
// end: release-acquire

}  // namespace ptx

// Whether the counter reached `count` within `polls` reads, of about half a microsecond each.
// Counting reads and not time keeps a block that was switched out from giving up early.
__device__ inline bool try_wait_for(const uint32_t* counter, uint32_t count, int polls) {
#pragma unroll 1
  for (int poll = 0; poll < polls; ++poll) {
    if (ptx::load_acquire(counter) >= count) return true;
  }
  return false;
}

// Waits for the counter to reach `count`. After some seconds it traps, so that a deadlock is an
// error and not a hung GPU.
__device__ inline void wait_for(const uint32_t* counter, uint32_t count) {
  constexpr int kPolls = 1 << 24;
  if (!try_wait_for(counter, count, kPolls)) __trap();
}

}  // namespace kzoo
