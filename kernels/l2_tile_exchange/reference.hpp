#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference::l2_tile_exchange {

constexpr int64_t kParts = 4;

struct Problem {
  Bf16* x;
  Bf16* y;
  int64_t length;
  int64_t mixes;
  int64_t partial_bytes;
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(kParts * p.length, [=] KZOO_HD(int64_t i) { p.x[i] = Bf16::nearest(random.normal(i)); });
}

// The square of a bf16 value is exact in fp32.
KZOO_HD inline double produced(const Problem& p, int64_t part, int64_t column) {
  const float x = p.x[part * p.length + column];
  const float square = x * fabsf(x);
  return p.partial_bytes == 2 ? float{Bf16::nearest(square)} : square;
}

// The output is exact, so the reference rounds wherever the definition does.
KZOO_HD inline float fp32_sum(double left, double right) {
  return static_cast<float>(left + right);
}

template <class Run>
void check(Problem p, Run& run) {
  run.expect(p.y, p.mixes * p.length, [=] KZOO_HD(int64_t i) {
    const int64_t mix = i / p.length;
    const int64_t column = i % p.length;
    const double inner_sign = mix % 2 == 0 ? 1 : -1;
    const double outer_sign = mix < 2 ? 1 : -1;
    const float left = fp32_sum(produced(p, 0, column), inner_sign * produced(p, 1, column));
    const float right = fp32_sum(produced(p, 2, column), inner_sign * produced(p, 3, column));
    return Expected{Bf16::nearest(fp32_sum(left, outer_sign * right))};
  });
}

}  // namespace kzoo::reference::l2_tile_exchange
