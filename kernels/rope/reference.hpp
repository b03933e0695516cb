#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference::rope {

struct Problem {
  Bf16* q;
  Bf16* k;
  int32_t* position;
  int32_t interleaved;
  float base;
  float factor;
  float low;
  float high;
  float original_context;
  Bf16* q_out;
  Bf16* k_out;
  int64_t tokens;
  int64_t q_heads;
  int64_t k_heads;
  int64_t head_dim;
  int64_t rotary_dim;
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(p.tokens * p.q_heads * p.head_dim,
           [=] KZOO_HD(int64_t i) { p.q[i] = Bf16::nearest(random.stream(0).normal(i)); });
  run.each(p.tokens * p.k_heads * p.head_dim,
           [=] KZOO_HD(int64_t i) { p.k[i] = Bf16::nearest(random.stream(1).normal(i)); });
  // Bounds from 1 to 2^20, so that small and large positions are equally common.
  run.each(p.tokens, [=] KZOO_HD(int64_t t) {
    p.position[t] = static_cast<int32_t>(
        random.stream(2).below(t, int64_t{1} << random.stream(3).below(t, 21)));
  });
}

KZOO_HD inline double frequency(const Problem& p, int64_t pair) {
  const double plain =
      pow(double{p.base}, -2.0 * static_cast<double>(pair) / static_cast<double>(p.rotary_dim));
  const double blend = (p.original_context * plain / (2 * M_PI) - p.low) / (p.high - p.low);
  if (blend >= 1) return plain;
  return blend <= 0 ? plain / p.factor : blend * plain + (1 - blend) * plain / p.factor;
}

// Element i of a rotated tensor with so many heads.
KZOO_HD inline Expected rotated(const Problem& p, const Bf16* x, int64_t heads, int64_t i) {
  const int64_t channel = i % p.head_dim;
  if (channel >= p.rotary_dim) return {x[i]};
  const int64_t distance = p.interleaved != 0 ? 1 : p.rotary_dim / 2;
  const bool is_first = channel / distance % 2 == 0;
  const double u = x[is_first ? i : i - distance];
  const double v = x[is_first ? i + distance : i];
  const int64_t pair = p.interleaved != 0 ? channel / 2 : channel % distance;
  const int64_t token = i / p.head_dim / heads;
  const double angle = p.position[token] * frequency(p, pair);
  return {is_first ? u * cos(angle) - v * sin(angle) : u * sin(angle) + v * cos(angle),
          fabs(u) + fabs(v)};
}

template <class Run>
void check(Problem p, Run& run) {
  run.expect(p.q_out, p.tokens * p.q_heads * p.head_dim,
             [=] KZOO_HD(int64_t i) { return rotated(p, p.q, p.q_heads, i); });
  run.expect(p.k_out, p.tokens * p.k_heads * p.head_dim,
             [=] KZOO_HD(int64_t i) { return rotated(p, p.k, p.k_heads, i); });
}

}  // namespace kzoo::reference::rope
