// Control of the L2 cache. Everything here needs sm_80 and PTX 7.4.
#pragma once

#include <cstdint>

namespace kzoo::ptx {

constexpr int kL2LineBytes = 128;

// An opaque word that tells L2 how soon to evict the lines of the accesses that carry it.
struct L2Policy {
  uint64_t bits;
};

// begin: createpolicy
// For data that is used once: its lines leave before any other.
__device__ inline L2Policy evict_first() {
  L2Policy policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy.bits));
  return policy;
}

// What an access without a hint gets.
__device__ inline L2Policy evict_normal() {
  L2Policy policy;
  asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy.bits));
  return policy;
}

// For data that will be used again: its lines leave after all others.
__device__ inline L2Policy evict_last() {
  L2Policy policy;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy.bits));
  return policy;
}
// end: createpolicy

// Loads a Pack of 8 or 16 bytes from global memory, and does not keep it in L1. This is an ordinary
// load, not the read-only kind, so after an acquire it sees what another block has written.
template <class Pack>
__device__ Pack load(const Pack* address, L2Policy policy) {
  Pack pack;
  uint32_t* w = pack.words;
  if constexpr (sizeof(Pack) == 16) {
    asm volatile("ld.global.L1::no_allocate.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "l"(address), "l"(policy.bits)
                 : "memory");
  } else {
    static_assert(sizeof(Pack) == 8, "a pack is 8 or 16 bytes");
    asm volatile("ld.global.L1::no_allocate.L2::cache_hint.v2.b32 {%0, %1}, [%2], %3;"
                 : "=r"(w[0]), "=r"(w[1])
                 : "l"(address), "l"(policy.bits)
                 : "memory");
  }
  return pack;
}

// Stores a Pack of 8 or 16 bytes to global memory.
template <class Pack>
__device__ void store(Pack* address, const Pack& pack, L2Policy policy) {
  const uint32_t* w = pack.words;
  if constexpr (sizeof(Pack) == 16) {
    asm volatile("st.global.L2::cache_hint.v4.b32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(address),
                 "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "l"(policy.bits)
                 : "memory");
  } else {
    static_assert(sizeof(Pack) == 8, "a pack is 8 or 16 bytes");
    asm volatile("st.global.L2::cache_hint.v2.b32 [%0], {%1, %2}, %3;" ::"l"(address), "r"(w[0]),
                 "r"(w[1]), "l"(policy.bits)
                 : "memory");
  }
}

// begin: discard-instruction
// Lets L2 drop a line without writing it to HBM. `line` is a global address, 128-byte aligned.
// To the memory model this writes an indeterminate value: order it after the line's last read and
// before its next write, as you would a store.
__device__ inline void discard_l2_line(void* line) {
  asm volatile("discard.global.L2 [%0], 128;" ::"l"(line) : "memory");
}
// end: discard-instruction

}  // namespace kzoo::ptx
