#pragma once

#include "common/reference/attention.hpp"

namespace kzoo::reference::attention_forward {

struct Problem {
  Bf16* q;
  Bf16* k;
  Bf16* v;
  Bf16* o;
  float* lse;
  int64_t batch;
  int64_t queries;
  int64_t keys;
  int64_t kv_heads;
  int64_t group;

  [[nodiscard]] KZOO_HD int64_t heads() const { return kv_heads * group; }
  // Rows are numbered as lse is laid out: by sequence, then head, then query.
  [[nodiscard]] KZOO_HD int64_t rows() const { return batch * heads() * queries; }
  [[nodiscard]] KZOO_HD int64_t key_values() const { return batch * keys * kv_heads * kHeadDim; }
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  run.each(p.rows() * kHeadDim,
           [=] KZOO_HD(int64_t i) { p.q[i] = query_noise(random.stream(0), i); });
  run.each(p.key_values(), [=] KZOO_HD(int64_t i) {
    p.k[i] = key_noise(random.stream(1), i);
    p.v[i] = Bf16::nearest(random.stream(2).normal(i));
  });
}

// Keys go 16 at a time only for speed: each value of the row is then fetched once for all of them.
KZOO_HD inline AttentionSums attend(const Problem& p, const double* k, const double* v,
                                    int64_t row) {
  constexpr int64_t kKeys = 16;
  const int64_t query = row % p.queries;
  const int64_t head = row / p.queries % p.heads();
  const int64_t sequence = row / p.queries / p.heads();
  const Bf16* q = p.q + ((sequence * p.queries + query) * p.heads() + head) * kHeadDim;
  const int64_t last_key = query + p.keys - p.queries;

  double own[kHeadDim];
  for (int64_t c = 0; c < kHeadDim; ++c) own[c] = q[c];
  AttentionSums sums{};
  for (int64_t first = 0; first <= last_key; first += kKeys) {
    int64_t at[kKeys];
    for (int64_t j = 0; j < kKeys; ++j) {
      const int64_t key = first + j <= last_key ? first + j : last_key;
      at[j] = ((sequence * p.keys + key) * p.kv_heads + head / p.group) * kHeadDim;
    }
    double weight[kKeys] = {};
    for (int64_t c = 0; c < kHeadDim; ++c) {
      for (int64_t j = 0; j < kKeys; ++j) weight[j] += own[c] * k[at[j] + c];
    }
    for (int64_t j = 0; j < kKeys; ++j) {
      weight[j] = first + j <= last_key ? attention_weight(weight[j]) : 0;
      sums.weights += weight[j];
      sums.squared_weights += weight[j] * weight[j];
    }
    for (int64_t c = 0; c < kHeadDim; ++c) {
      for (int64_t j = 0; j < kKeys; ++j) sums.weighted[c] += weight[j] * v[at[j] + c];
    }
  }
  return sums;
}

template <class Run>
void check(Problem p, Run& run) {
  constexpr int64_t kSampleRows = 32;
  const Sample sample = run.sample();
  auto* k = run.template scratch<double>(p.key_values());
  auto* v = run.template scratch<double>(p.key_values());
  run.each(p.key_values(), [=] KZOO_HD(int64_t i) {
    k[i] = p.k[i];
    v[i] = p.v[i];
  });
  auto* rows = run.template scratch<AttentionSums>(p.rows());
  run.each(p.rows(), [=] KZOO_HD(int64_t row) {
    if (sample.includes(row / kSampleRows)) rows[row] = attend(p, k, v, row);
  });

  run.expect(p.o, p.rows() * kHeadDim, [=] KZOO_HD(int64_t i) {
    const int64_t token = i / kHeadDim / p.heads();
    const int64_t row =
        (token / p.queries * p.heads() + i / kHeadDim % p.heads()) * p.queries + token % p.queries;
    if (!sample.includes(row / kSampleRows)) return Expected::not_sampled();
    const AttentionSums& sums = rows[row];
    if (sums.weights == 0) return Expected{0};
    return Expected{sums.weighted[i % kHeadDim] / sums.weights,
                    rounding_scale(sums.squared_weights, sums.weights)};
  });
  run.expect(p.lse, p.rows(), [=] KZOO_HD(int64_t row) {
    return sample.includes(row / kSampleRows) ? Expected{log(rows[row].weights), 1}
                                              : Expected::not_sampled();
  });
}

}  // namespace kzoo::reference::attention_forward
