#pragma once

#include "common/reference/clusters.hpp"

namespace kzoo::reference::cluster_centroid_stats {

struct Problem : Clusters {
  float threshold;
  float* centroid;
  float* distance;
  float* stats;
  int32_t* counts;
  int32_t* degenerate;
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  generate_clusters(p, random, run);
}

struct Summary {
  double stats[3];  // mean, deviation, maximum
  Exceeding counts[2];
};

KZOO_HD inline Summary summarise(const double* distance, int64_t size, double threshold) {
  double mean = 0;
  double largest = 0;
  for (int64_t i = 0; i < size; ++i) {
    mean += distance[i] / static_cast<double>(size);
    largest = fmax(largest, distance[i]);
  }
  double variance = 0;
  for (int64_t i = 0; i < size; ++i)
    variance += (distance[i] - mean) * (distance[i] - mean) / static_cast<double>(size);
  Summary summary{{mean, sqrt(variance), largest}, {}};
  for (int64_t i = 0; i < size; ++i) {
    summary.counts[0].add(distance[i] - mean - 2 * summary.stats[1]);
    summary.counts[1].add(distance[i] - threshold);
  }
  return summary;
}

template <class Run>
void check(Problem p, Run& run) {
  const Sample sample = run.sample();  // of clusters
  auto* centroid = run.template scratch<double>(p.clusters * p.dim);
  auto* length = run.template scratch<double>(p.clusters);  // zero if it is degenerate
  auto* distance = run.template scratch<double>(p.rows);
  auto* summary = run.template scratch<Summary>(p.clusters);

  run.each(p.clusters * p.dim, [=] KZOO_HD(int64_t i) {
    centroid[i] =
        sample.includes(i / p.dim) && p.size(i / p.dim) > 1 ? p.mean(i / p.dim, i % p.dim) : 0;
  });
  run.each(p.clusters, [=] KZOO_HD(int64_t c) {
    double squares = 0;
    for (int64_t i = c * p.dim; i < (c + 1) * p.dim; ++i) squares += centroid[i] * centroid[i];
    length[c] = squares < 1e-12 ? 0 : sqrt(squares);
  });
  run.each(p.rows, [=] KZOO_HD(int64_t row) {
    const int64_t c = p.cluster_of(row);
    double product = 0;
    for (int64_t i = 0; i < p.dim && length[c] > 0; ++i)
      product += p.row(row)[i] * centroid[c * p.dim + i];
    distance[row] = length[c] > 0 ? to_distance(product / length[c]) : 0;
  });
  run.each(p.clusters, [=] KZOO_HD(int64_t c) {
    summary[c] = summarise(distance + p.start[c], length[c] > 0 ? p.size(c) : 0, p.threshold);
  });

  const auto of = [=] KZOO_HD(int64_t cluster, Expected expected) {
    return sample.includes(cluster) ? expected : Expected::not_sampled();
  };
  run.expect(p.centroid, p.clusters * p.dim, [=] KZOO_HD(int64_t i) {
    return of(i / p.dim, {centroid[i], 1});
  });
  run.expect(p.distance, p.rows, [=] KZOO_HD(int64_t row) {
    return of(p.cluster_of(row), {distance[row], 1});
  });
  run.expect(p.stats, 3 * p.clusters, [=] KZOO_HD(int64_t i) {
    return of(i / 3, {summary[i / 3].stats[i % 3], 1});
  });
  run.expect(p.counts, 2 * p.clusters,
             [=] KZOO_HD(int64_t i) { return of(i / 2, summary[i / 2].counts[i % 2].expected()); });
  run.expect(p.degenerate, p.clusters,
             [=] KZOO_HD(int64_t c) { return of(c, {length[c] > 0 ? 0.0 : 1.0}); });
}

}  // namespace kzoo::reference::cluster_centroid_stats
