#pragma once

#include "common/reference/clusters.hpp"

namespace kzoo::reference::cluster_pairwise_stats {

struct Problem : Clusters {
  float duplicate_distance;
  float* stats;
  float* median;
  int64_t* duplicates;
  int32_t* degenerate;
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  generate_clusters(p, random, run);
}

// Some pairs' distances. The median is checked by counting those below the two edges of its bin.
struct Pairs {
  double count = 0;
  double sum = 0;
  double squares = 0;
  double min = 2;
  double max = 0;
  Exceeding duplicates;
  Exceeding below_bin;
  Exceeding below_next_bin;

  KZOO_HD void add(const Pairs& other) {
    count += other.count;
    sum += other.sum;
    squares += other.squares;
    min = fmin(min, other.min);
    max = fmax(max, other.max);
    duplicates.add(other.duplicates);
    below_bin.add(other.below_bin);
    below_next_bin.add(other.below_next_bin);
  }
};

KZOO_HD inline Pairs pairs_with_later_rows(const Problem& p, int64_t row, int64_t cluster) {
  constexpr double kHalfBin = 1.0 / 256;
  Pairs pairs;
  for (int64_t other = row + 1; other < p.start[cluster + 1]; ++other) {
    const double distance = to_distance(dot(p.row(row), p.row(other), p.dim));
    pairs.add({1, distance, distance * distance, distance, distance, {}, {}, {}});
    pairs.duplicates.add(p.duplicate_distance - distance);
    pairs.below_bin.add(p.median[cluster] - kHalfBin - distance);
    pairs.below_next_bin.add(p.median[cluster] + kHalfBin - distance);
  }
  return pairs;
}

template <class Run>
void check(Problem p, Run& run) {
  const Sample sample = run.sample();  // of clusters
  auto* of_row = run.template scratch<Pairs>(p.rows);
  auto* all = run.template scratch<Pairs>(p.clusters);
  run.each(p.rows, [=] KZOO_HD(int64_t row) {
    const int64_t cluster = p.cluster_of(row);
    of_row[row] = sample.includes(cluster) ? pairs_with_later_rows(p, row, cluster) : Pairs{};
  });
  run.each(p.clusters, [=] KZOO_HD(int64_t c) {
    Pairs pairs;
    for (int64_t row = p.start[c]; row < p.start[c + 1]; ++row) pairs.add(of_row[row]);
    all[c] = pairs;
  });

  const auto of = [=] KZOO_HD(int64_t cluster, Expected expected) {
    if (p.size(cluster) < 2) return Expected{0};
    return sample.includes(cluster) ? expected : Expected::not_sampled();
  };
  run.expect(p.stats, 4 * p.clusters, [=] KZOO_HD(int64_t i) {
    const Pairs& pairs = all[i / 4];
    const double mean = pairs.sum / pairs.count;
    const double stats[] = {mean, sqrt(fmax(pairs.squares / pairs.count - mean * mean, 0.0)),
                            pairs.min, pairs.max};
    return of(i / 4, {stats[i % 4], 1});
  });
  run.expect(p.median, p.clusters, [=] KZOO_HD(int64_t c) {
    const double half = ceil(all[c].count / 2);
    const bool right = fmod(256.0 * p.median[c], 2.0) == 1 && all[c].below_bin.surely < half &&
                       all[c].below_next_bin.perhaps >= half;
    return of(c, right ? Expected::anything() : Expected::broken_rule(0));
  });
  run.expect(p.duplicates, p.clusters,
             [=] KZOO_HD(int64_t c) { return of(c, all[c].duplicates.expected()); });
  run.expect(p.degenerate, p.clusters,
             [=] KZOO_HD(int64_t c) { return Expected{p.size(c) < 2 ? 1.0 : 0.0}; });
}

}  // namespace kzoo::reference::cluster_pairwise_stats
