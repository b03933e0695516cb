// A matrix product on the ordinary fp32 units, for the starters. It runs on any GPU.
#pragma once

namespace kzoo {

constexpr int kSimpleTile = 32;

// A block of 32 x 32 threads computes a tile of A B', and thread (x, y) gets row y and column x.
// a_at(row, depth) and b_at(column, depth) take places within the tile, and give zero outside the
// matrix. Every thread of the block must call it, with the same range of depths.
template <class AAt, class BAt>
__device__ float simple_product(int begin, int end, AAt a_at, BAt b_at) {
  // One column of padding puts the rows of B in different banks.
  __shared__ float a[kSimpleTile][kSimpleTile];
  __shared__ float b[kSimpleTile][kSimpleTile + 1];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  float sum = 0;
  for (int depth = begin + x; depth < end + x; depth += kSimpleTile) {
    a[y][x] = depth < end ? a_at(y, depth) : 0.0f;
    b[y][x] = depth < end ? b_at(y, depth) : 0.0f;
    __syncthreads();
    for (int i = 0; i < kSimpleTile; ++i) sum += a[y][i] * b[x][i];
    __syncthreads();
  }
  return sum;
}

}  // namespace kzoo
