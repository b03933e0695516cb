#pragma once

#include "common/reference/search.hpp"

namespace kzoo::reference::topk_lattice {

constexpr int64_t kPoints = 14112;

struct Problem : Search {
  uint16_t* code;
  int32_t* points;
  F16* lengths;
};

// The integer points of squared norm 10 with `count` coordinates, by what is left of that norm.
struct Counts {
  int32_t of[9][11] = {{1}};

  KZOO_HD Counts() {
    for (int count = 1; count <= 8; ++count) {
      for (int norm = 0; norm <= 10; ++norm) {
        for (int value = -3; value <= 3; ++value)
          of[count][norm] += with(count - 1, norm - value * value);
      }
    }
  }

  [[nodiscard]] KZOO_HD int32_t with(int count, int norm) const {
    return norm < 0 ? 0 : of[count][norm];
  }
};

// The point with this rank in lexicographic order, with coordinate i plus 8 in nibble i.
KZOO_HD inline int32_t point_at(int64_t rank) {
  const Counts counts;
  uint32_t point = 0;
  for (int i = 0, norm = 10; i < 8; ++i) {
    int value = -3;
    for (; rank >= counts.with(7 - i, norm - value * value); ++value)
      rank -= counts.with(7 - i, norm - value * value);
    norm -= value * value;
    point |= static_cast<uint32_t>(value + 8) << 4 * i;
  }
  return same_bits<int32_t>(point);
}

template <class Run>
void generate(Problem p, Random random, Run& run) {
  generate_queries(p, kTopics, random.stream(0), run);
  run.each(kPoints, [=] KZOO_HD(int64_t rank) { p.points[rank] = point_at(rank); });
  run.each(4, [=] KZOO_HD(int64_t level) {
    p.lengths[level] =
        F16::nearest((static_cast<float>(level + 1) + random.stream(1).uniform(level)) / 3 /
                     sqrtf(static_cast<float>(p.dim)));
  });
  const int64_t codes = p.dim / 8;
  run.each(p.rows * codes, [=] KZOO_HD(int64_t i) {
    const int64_t at = identity_of(random.stream(2), i / codes, p.rows) * codes + i % codes;
    p.code[i] = static_cast<uint16_t>(random.stream(3).below(at, 4) << 14 |
                                      random.stream(4).below(at, kPoints));
  });
}

template <class Run>
void check(Problem p, Run& run) {
  // The value of each nibble at each length.
  auto* decoded = run.template scratch<double>(4 * 16);
  run.each(4 * 16, [=] KZOO_HD(int64_t i) {
    decoded[i] =
        F16::nearest(static_cast<float>(p.lengths[i / 16] * static_cast<double>(i % 16 - 8)));
  });
  check_all_rows(p, run, [=] KZOO_HD(int64_t query, int64_t row) {
    double sum = 0;
    for (int64_t j = 0; j < p.dim / 8; ++j) {
      const int code = p.code[row * p.dim / 8 + j];
      const int32_t point = p.points[code & 0x3FFF];
      for (int i = 0; i < 8; ++i)
        sum += p.query_row(query)[8 * j + i] * decoded[16 * (code >> 14) + (point >> 4 * i & 15)];
    }
    return sum;
  });
}

}  // namespace kzoo::reference::topk_lattice
