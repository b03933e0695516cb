// Unit vectors in fp16, for the references of cluster statistics and of search.
#pragma once

#include "common/reference/ragged.hpp"

namespace kzoo::reference {

// IEEE half precision, finite values only.
struct F16 {
  uint16_t bits;

  // Rounds to the nearest, ties to even.
  KZOO_HD static F16 nearest(float value) {
    const float size = fminf(fabsf(value), 65504);
    const int exponent = size < 0x1p-14F ? -14 : ilogbf(size);
    const int code = 1024 * (exponent + 14) + static_cast<int>(rintf(ldexpf(size, 10 - exponent)));
    return {static_cast<uint16_t>(value < 0 ? 0x8000 + code : code)};
  }

  // Its fields are moved to a double's, and the product makes up the difference of the biases.
  KZOO_HD operator double() const {
    return same_bits<double>(uint64_t{bits & 0x8000U} << 48 | uint64_t{bits & 0x7FFFU} << 42) *
           0x1p1008;
  }
};

// Rows are multiples of eight values long, and a GPU reads eight at once much faster than one.
KZOO_HD inline double dot(const F16* a, const F16* b, int64_t dim) {
  struct alignas(16) Eight {
    F16 values[8];
  };
  double sum = 0;
  for (int64_t chunk = 0; chunk < dim / 8; ++chunk) {
    const Eight left = reinterpret_cast<const Eight*>(a)[chunk];
    const Eight right = reinterpret_cast<const Eight*>(b)[chunk];
    for (int i = 0; i < 8; ++i) sum += double{left.values[i]} * right.values[i];
  }
  return sum;
}

// A row's direction before it is normalised: a topic, plus noise of its own.
struct Recipe {
  int64_t topic;
  int64_t identity;  // rows with one topic and one identity are duplicates
  float spread;
  float sign = 1;
  float first_value = 0;  // replaces the first dimension, unless zero
};

// Fills rows with the unit vectors that recipe_of(row) describes.
template <class Run, class RecipeOf>
void generate_rows(F16* x, int64_t rows, int64_t dim, Random random, Run& run, RecipeOf recipe_of) {
  auto* recipes = run.template scratch<Recipe>(rows);
  auto* scale = run.template scratch<float>(rows);
  const auto value = [=] KZOO_HD(const Recipe& r, int64_t i) {
    if (i == 0 && r.first_value != 0) return r.first_value;
    return random.stream(0).normal(r.topic * dim + i) +
           r.spread * random.stream(1).normal(r.identity * dim + i);
  };
  run.each(rows, [=] KZOO_HD(int64_t row) {
    const Recipe recipe = recipes[row] = recipe_of(row);
    float squares = 0;
    for (int64_t i = 0; i < dim; ++i) squares += value(recipe, i) * value(recipe, i);
    scale[row] = recipe.sign / sqrtf(squares);
  });
  run.each(rows * dim, [=] KZOO_HD(int64_t i) {
    x[i] = F16::nearest(value(recipes[i / dim], i % dim) * scale[i / dim]);
  });
}

// Where each of `parts` parts begins, and the total after them. As far as `most` allows, the first
// grow as Zipf's law has it, at the cost of the last, which are left with none, one or two rows.
template <class Run>
void generate_starts(int32_t* start, int64_t parts, int64_t total, int64_t most, Random random,
                     Run& run) {
  run.each(1, [=] KZOO_HD(int64_t) {
    int32_t* size = start + 1;
    split_unevenly(size, parts, total, 0, most, random);
    for (int64_t taker = 0, giver = parts - 1; taker < giver; ++taker) {
      const auto wanted = static_cast<int32_t>(most / (taker + 1));
      if (size[taker] >= wanted) break;
      for (; taker < giver && size[taker] < wanted; --giver) {
        const auto left = static_cast<int32_t>(giver % 3);
        const int32_t spare = size[giver] > left ? size[giver] - left : 0;
        const int32_t moved = spare < wanted - size[taker] ? spare : wanted - size[taker];
        size[taker] += moved;
        size[giver] -= moved;
      }
    }
    start[0] = 0;
    for (int64_t part = 0; part < parts; ++part) start[part + 1] += start[part];
  });
}

KZOO_HD inline int64_t part_of(const int32_t* start, int64_t parts, int64_t row) {
  int64_t part = 0;
  for (int64_t step = int64_t{1} << 24; step > 0; step /= 2) {
    if (part + step < parts && start[part + step] <= row) part += step;
  }
  return part;
}

}  // namespace kzoo::reference
