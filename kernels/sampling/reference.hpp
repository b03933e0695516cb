#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference::sampling {

struct Problem {
  float* probability;
  int32_t* top_k;
  float* top_p;
  int64_t* seed;
  int32_t* token;
  int64_t batch;
  int64_t vocabulary;
  int32_t usual_k;  // options: the settings of most rows
  float usual_p;
};

enum Rule { kKept, kInProportion };

// Rows are peaked, flat or between. One in eight is odd in one of these ways.
enum class Oddity { kGreedy, kKeepsAll, kSmallTopP, kTies, kZerosAndNans, kEmpty, kNone };

KZOO_HD inline Oddity oddity_of(Random random, int64_t row) {
  constexpr auto kOddities = int64_t(Oddity::kNone);
  const int64_t draw = random.stream(0).below(row, 8 * kOddities);
  return draw < kOddities ? Oddity(draw) : Oddity::kNone;
}

KZOO_HD inline float draw_weight(Random random, int64_t row, int64_t i) {
  const Oddity oddity = oddity_of(random, row);
  const float logit = (0.5F + 4 * random.stream(1).uniform(row)) * random.stream(2).normal(i);
  const bool absent = oddity == Oddity::kZerosAndNans && random.stream(3).below(i, 2) == 0;
  if (absent || oddity == Oddity::kEmpty) return i % 2 == 0 ? 0 : NAN;
  return expf(oddity == Oddity::kTies ? floorf(logit) : logit);
}

// The tokens that are likelier than a bound, among the first `end` of a row. A NaN is not.
struct Above {
  int64_t count = 0;
  double mass = 0;

  KZOO_HD Above(const float* row, int64_t end, float bound) {
    for (int64_t i = 0; i < end; ++i) {
      count += row[i] > bound ? 1 : 0;
      mass += row[i] > bound ? row[i] : 0;
    }
  }
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(p.batch * p.vocabulary,
           [=] KZOO_HD(int64_t i) { p.probability[i] = draw_weight(random, i / p.vocabulary, i); });
  auto* total = run.template scratch<double>(p.batch);
  run.each(p.batch, [=] KZOO_HD(int64_t row) {
    const Oddity oddity = oddity_of(random, row);
    total[row] = fmax(Above(p.probability + row * p.vocabulary, p.vocabulary, 0).mass, 1e-30);
    p.top_k[row] = oddity == Oddity::kGreedy     ? 1
                   : oddity == Oddity::kKeepsAll ? INT32_MAX
                                                 : p.usual_k;
    p.top_p[row] = oddity == Oddity::kSmallTopP  ? 0.1F
                   : oddity == Oddity::kKeepsAll ? 1
                                                 : p.usual_p;
    p.seed[row] = static_cast<int64_t>(random.stream(4).bits(0) / 4) + row;
  });
  run.each(p.batch * p.vocabulary, [=] KZOO_HD(int64_t i) {
    p.probability[i] = static_cast<float>(p.probability[i] / total[i / p.vocabulary]);
  });
}

// `slack` forgives the rounding of an fp32 sum that lands on top_p.
KZOO_HD inline bool keeps(const Problem& p, int64_t row, float probability, double slack) {
  const Above above(p.probability + row * p.vocabulary, p.vocabulary, probability);
  return above.count < p.top_k[row] && (above.mass < p.top_p[row] + slack || p.top_p[row] >= 1);
}

KZOO_HD inline bool gave_a_kept_token(const Problem& p, int64_t row) {
  const float* values = p.probability + row * p.vocabulary;
  const int32_t token = p.token[row];
  if (token == -1) return Above(values, p.vocabulary, 0).count == 0;
  return token >= 0 && token < p.vocabulary && values[token] > 0 &&
         keeps(p, row, values[token], 1e-5);
}

// The largest probability that a row would not keep. Positive floats are ordered as their bits are.
KZOO_HD inline float threshold(const Problem& p, int64_t row) {
  int32_t rejected = 0;
  for (int32_t step = 1 << 29; step > 0; step /= 2) {
    if (!keeps(p, row, same_bits<float>(rejected + step), 0)) rejected += step;
  }
  return same_bits<float>(rejected);
}

// Lay a row's kept tokens end to end, each as long as its probability, and take a random point
// within the one that was drawn. If draws are right, that point is uniform over the whole length.
// This is done in two orders, to show a bias towards likely tokens and one towards early ones.
struct Points {
  double by_probability = -1;
  double by_index = -1;
};

KZOO_HD inline Points place_draw(const Problem& p, int64_t row) {
  if (p.token[row] == -1 || !gave_a_kept_token(p, row)) return {};
  const float* values = p.probability + row * p.vocabulary;
  const float drawn = values[p.token[row]];
  const float bound = threshold(p, row);
  const double kept = Above(values, p.vocabulary, bound).mass;
  const double likelier = Above(values, p.vocabulary, drawn).mass;
  const double tied = Above(values, p.vocabulary, nextafterf(drawn, 0)).mass - likelier;
  const double within = Random(0).uniform(row);
  return {(likelier + within * tied) / kept,
          (Above(values, p.token[row], bound).mass + within * drawn) / kept};
}

KZOO_HD inline bool are_uniform(const Points* points, int64_t count, double Points::*order) {
  constexpr int kBins = 16;
  constexpr double kChiSquareLimit = 100;  // which chance exceeds about once in 10^14 tests
  double bins[kBins] = {};
  double expected = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (points[i].*order < 0) continue;
    bins[static_cast<int>(fmin(points[i].*order * kBins, kBins - 1.0))] += 1;
    expected += 1.0 / kBins;
  }
  double squares = 0;
  for (const double bin : bins) squares += (bin - expected) * (bin - expected);
  return squares <= kChiSquareLimit * expected;
}

template <class Run>
void check(Problem p, Run& run) {
  constexpr int64_t kLeastRowsForFrequencies = 1024;
  run.sample();  // and ignore it: every row is cheap enough to check
  const int64_t placed = p.batch >= kLeastRowsForFrequencies ? p.batch : 0;
  auto* points = run.template scratch<Points>(p.batch);
  run.each(placed, [=] KZOO_HD(int64_t row) { points[row] = place_draw(p, row); });

  // The first row answers for the frequencies of all.
  run.expect(p.token, p.batch, [=] KZOO_HD(int64_t row) {
    if (!gave_a_kept_token(p, row)) return Expected::broken_rule(kKept);
    const bool fair = row > 0 || (are_uniform(points, placed, &Points::by_probability) &&
                                  are_uniform(points, placed, &Points::by_index));
    return fair ? Expected::anything() : Expected::broken_rule(kInProportion);
  });
}

}  // namespace kzoo::reference::sampling
