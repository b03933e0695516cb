// Hopper's warpgroup matrix instructions, which need sm_90a.
//
// Four warps compute D = A B' + D, where A has 64 rows and 32 bytes of depth. A thread holds D as
// floats: those from 4j belong to columns 8j + 2 (lane % 4) and the next, the first two in row
// 16 warp + lane / 4, and the other two eight rows below.
//
// The instructions are asynchronous. Between begin_products() and the wait for their group, nothing
// else may touch their registers or overwrite their tiles.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "common/shared_memory.cuh"
#include "common/warpgroup.cuh"

namespace kzoo::wgmma {

constexpr int kRows = 64;
constexpr int kDepthBytes = 32;
constexpr int kSlices = kSwizzleBytes / kDepthBytes;  // instructions to cross one tile

// The upper of this thread's two rows among all the block's warpgroups, and its first column.
__device__ inline int thread_row() {
  return 16 * (threadIdx.x / kWarpSize) + threadIdx.x % kWarpSize / 4;
}
__device__ inline int thread_column() { return 2 * (threadIdx.x % 4); }

// begin: wgmma-descriptor
// Where an operand lies in a SwizzledTile. Addresses and strides are in units of 16 bytes.
struct Descriptor {
  uint64_t bits;

  // `first_row` is a multiple of 8. `span_stride` matters only for a transposed operand that is
  // wider than one tile: it is the distance from one tile to the next.
  __device__ explicit Descriptor(const std::byte* first_row, uint32_t span_stride = 16) {
    constexpr uint64_t kEightRowStride = 8 * kSwizzleBytes;
    constexpr uint64_t kSwizzle128 = 1;
    bits = (shared_address(first_row) & 0x3FFFF) / 16 | uint64_t{span_stride / 16} << 16 |
           kEightRowStride / 16 << 32 | kSwizzle128 << 62;
  }

  // The hardware swizzles the final address, so moving within a tile is a plain addition.
  __device__ Descriptor plus(uint32_t bytes) const {
    Descriptor moved = *this;
    moved.bits = (bits & 0xFFFFFFFF00000000) | (uint32_t(bits) + bytes / 16);
    return moved;
  }

  __device__ Descriptor slice(int index) const { return plus(index * kDepthBytes); }
};
// end: wgmma-descriptor

// Keeps the compiler from moving any use of these registers across this point.
template <int kCount>
__device__ void pin(float (&registers)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) asm volatile("" : "+f"(registers[i])::"memory");
}

// Orders all earlier accesses to registers before the products that follow.
template <int kCount>
__device__ void begin_products(float (&accumulator)[kCount]) {
  pin(accumulator);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

// Makes a group of the products since the last one.
__device__ inline void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits for all but the latest kPending groups.
template <int kPending>
__device__ void wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// The same, for an accumulator that is complete by then and about to be read.
template <int kPending, int kCount>
__device__ void wait_for(float (&accumulator)[kCount]) {
  wait<kPending>();
  pin(accumulator);
}

// Inline assembly has no arrays, so these spell out the registers of an accumulator `d`.
// clang-format off
#define KZOO_NAMES_16 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define KZOO_NAMES_32 KZOO_NAMES_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define KZOO_NAMES_64 KZOO_NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define KZOO_NAMES_128 KZOO_NAMES_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71" \
  ", %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87" \
  ", %88, %89, %90, %91, %92, %93, %94, %95" \
  ", %96, %97, %98, %99, %100, %101, %102, %103" \
  ", %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119" \
  ", %120, %121, %122, %123, %124, %125, %126, %127"
#define KZOO_4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define KZOO_16(i) KZOO_4(i), KZOO_4(i + 4), KZOO_4(i + 8), KZOO_4(i + 12)
#define KZOO_32(i) KZOO_16(i), KZOO_16(i + 16)
#define KZOO_64(i) KZOO_32(i), KZOO_32(i + 32)
#define KZOO_128(i) KZOO_64(i), KZOO_64(i + 64)
#define KZOO_WGMMA(form, count, add, operands, ...)                          \
  asm volatile("{\n.reg .pred add;\nsetp.ne.b32 add, " add ", 0;\n"          \
               "wgmma.mma_async.sync.aligned." form " {" KZOO_NAMES_##count  \
               "}, " operands ";\n}" : KZOO_##count(0) : __VA_ARGS__)

// begin: wgmma-instructions
// In each of these, `add` false overwrites the accumulator, so that it need never be cleared.

__device__ inline void multiply_bf16(float (&d)[128], Descriptor a, Descriptor b, bool add) {
  KZOO_WGMMA("m64n256k16.f32.bf16.bf16", 128, "%130", "%128, %129, add, 1, 1, 0, 0",
             "l"(a.bits), "l"(b.bits), "r"(int{add}));
}

__device__ inline void multiply_bf16(float (&d)[64], Descriptor a, Descriptor b, bool add) {
  KZOO_WGMMA("m64n128k16.f32.bf16.bf16", 64, "%66", "%64, %65, add, 1, 1, 0, 0",
             "l"(a.bits), "l"(b.bits), "r"(int{add}));
}
// end: wgmma-instructions

// A comes from registers, laid out as 16 columns of an accumulator are. B is transposed: the rows
// of its tile run along the depth.
__device__ inline void multiply_bf16_transposed(float (&d)[64], const uint32_t (&a)[4],
                                                Descriptor b, bool add) {
  KZOO_WGMMA("m64n128k16.f32.bf16.bf16", 64, "%69", "{%64, %65, %66, %67}, %68, add, 1, 1, 1",
             "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b.bits), "r"(int{add}));
}

// FP8 products are summed with about 14 bits of precision, not the 24 of the accumulator.
__device__ inline void multiply_e4m3(float (&d)[64], Descriptor a, Descriptor b, bool add) {
  KZOO_WGMMA("m64n128k32.f32.e4m3.e4m3", 64, "%66", "%64, %65, add, 1, 1",
             "l"(a.bits), "l"(b.bits), "r"(int{add}));
}

__device__ inline void multiply_e4m3(float (&d)[32], Descriptor a, Descriptor b, bool add) {
  KZOO_WGMMA("m64n64k32.f32.e4m3.e4m3", 32, "%34", "%32, %33, add, 1, 1",
             "l"(a.bits), "l"(b.bits), "r"(int{add}));
}

// A comes from registers: column lane % 4 of the thread's two rows, then the column four further
// on. The low 13 bits of every operand are ignored.
__device__ inline void multiply_tf32(float (&d)[16], const uint32_t (&a)[4], Descriptor b,
                                     bool add) {
  KZOO_WGMMA("m64n32k8.f32.tf32.tf32", 16, "%21", "{%16, %17, %18, %19}, %20, add, 1, 1",
             "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b.bits), "r"(int{add}));
}
// clang-format on

}  // namespace kzoo::wgmma
