// Barriers in shared memory that count bytes as well as threads, and a ring of stages built from
// them. They need sm_90.
#pragma once

#include "common/pack.cuh"
#include "common/shared_memory.cuh"

namespace kzoo {

// A phase ends when all its arrivals and all its expected bytes have come. The next then begins.
class Mbarrier {
 public:
  // One thread calls this, and a barrier for all users must follow.
  __device__ void init(uint32_t arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals));
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  // Arrives at this barrier's twin in a block of the cluster, which must not have exited.
  __device__ void arrive_in_block(int rank) {
    asm volatile(
        "{\n.reg .b32 twin;\nmapa.shared::cluster.u32 twin, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [twin];\n}" ::"r"(shared_address(this)),
        "r"(rank)
        : "memory");
  }

  // Arrives, and keeps the phase open until copies have delivered so many bytes.
  __device__ void arrive_expecting(uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }

  // Waits for the end of the phase with this parity. A new barrier counts phase 1 as ended.
  __device__ void wait(uint32_t parity) {
    asm volatile(
        "{\n.reg .pred ended;\nagain:\nmbarrier.try_wait.parity.shared.b64 ended, [%0], %1;\n"
        "@!ended bra again;\n}" ::"r"(shared_address(this)),
        "r"(parity)
        : "memory");
  }

 private:
  uint64_t state_;
};

// begin: mbarrier-ring
// The barriers of a ring of stages, which one thread fills and whole warps drain. In a cluster the
// blocks fill each other's stages, so a stage is empty only when all of them have drained it.
template <int kStages, int kBlocks = 1>
struct Ring {
  // A place in the ring. The producer and each consumer thread keep their own.
  struct Cursor {
    int stage = 0;
    uint32_t lap = 0;  // its parity

    __device__ void advance() {
      if (++stage < kStages) return;
      stage = 0;
      lap ^= 1;
    }
  };

  Mbarrier full[kStages];   // counts the producer and the bytes of its copies
  Mbarrier empty[kStages];  // counts the consumer warps

  __device__ void init(int consumer_warps) {
    for (int stage = 0; stage < kStages; ++stage) {
      full[stage].init(1);
      empty[stage].init(consumer_warps * kBlocks);
    }
  }

  // The producer waits for the last lap's data to be drained. On the first lap it passes at once.
  __device__ void wait_until_empty(Cursor at) { empty[at.stage].wait(at.lap ^ 1); }

  // Gives the barrier to which the stage's copies must report.
  __device__ Mbarrier& begin_filling(Cursor at, uint32_t bytes) {
    wait_until_empty(at);
    full[at.stage].arrive_expecting(bytes);
    return full[at.stage];
  }

  __device__ void wait_until_full(Cursor at) { full[at.stage].wait(at.lap); }

  // Every lane of a consumer warp calls this, once the warp's reads of the stage have completed.
  __device__ void release(Cursor at) {
    const int lane = threadIdx.x % kWarpSize;
    if constexpr (kBlocks == 1) {
      if (lane == 0) empty[at.stage].arrive();
    } else {
      if (lane < kBlocks) empty[at.stage].arrive_in_block(lane);
    }
  }
};
// end: mbarrier-ring

}  // namespace kzoo
