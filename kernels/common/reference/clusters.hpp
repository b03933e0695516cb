// What the references of the cluster statistics share.
#pragma once

#include "common/reference/embeddings.hpp"

namespace kzoo::reference {

// Rows sorted by cluster. Each operator's Problem adds its own members to these.
struct Clusters {
  F16* x;
  int32_t* start;
  int64_t rows;
  int64_t dim;
  int64_t clusters;
  int64_t max_rows;

  [[nodiscard]] KZOO_HD int64_t size(int64_t cluster) const {
    return start[cluster + 1] - start[cluster];
  }
  [[nodiscard]] KZOO_HD int64_t cluster_of(int64_t row) const {
    return part_of(start, clusters, row);
  }
  [[nodiscard]] KZOO_HD const F16* row(int64_t index) const { return x + index * dim; }

  // Dimension i of the mean of a cluster's rows, or of those whose label is `side`. Zero if none.
  [[nodiscard]] KZOO_HD double mean(int64_t cluster, int64_t i, const int32_t* label = nullptr,
                                    int64_t side = 0) const {
    double sum = 0;
    double count = 0;
    for (int64_t r = start[cluster], end = start[cluster + 1]; r < end; ++r) {
      const double counts = label == nullptr || label[r] == side ? 1 : 0;
      sum += counts * row(r)[i];
      count += counts;
    }
    return sum / fmax(count, 1.0);
  }
};

// Clusters are tight or loose, and half have two topics. One row in sixteen repeats the one before.
// Some small clusters are one row many times over, and some are a row and its opposite.
template <class Run>
void generate_clusters(Clusters p, Random random, Run& run) {
  generate_starts(p.start, p.clusters, p.rows, p.max_rows, random.stream(0), run);
  generate_rows(p.x, p.rows, p.dim, random.stream(1), run, [=] KZOO_HD(int64_t row) {
    const int64_t cluster = p.cluster_of(row);
    const int64_t kind = random.stream(2).below(cluster, 8);
    const float spread = 0.1F + random.stream(3).uniform(cluster);
    if (kind == 0 && p.size(cluster) < 64) return Recipe{2 * cluster, 0, spread};
    if (kind == 2 && p.size(cluster) == 2)
      return Recipe{2 * cluster, 0, spread, row % 2 == 0 ? 1.0F : -1.0F};
    const int64_t identity = row % 16 == 15 ? row - 1 : row;
    return Recipe{2 * cluster + kind % 2 * random.stream(4).below(identity, 2), identity, spread};
  });
}

// A distance this near a threshold may fall on either side of it.
constexpr double kDistanceSlack = 1e-4;

KZOO_HD inline double to_distance(double cosine) { return fmin(fmax(1 - cosine, 0.0), 2.0); }

// How many values exceed a threshold: at least `surely`, and at most `perhaps`.
struct Exceeding {
  double surely = 0;
  double perhaps = 0;

  KZOO_HD void add(double excess) {
    surely += excess > kDistanceSlack ? 1 : 0;
    perhaps += excess > -kDistanceSlack ? 1 : 0;
  }
  KZOO_HD void add(const Exceeding& other) {
    surely += other.surely;
    perhaps += other.perhaps;
  }
  // For an output whose tolerance is once its scale.
  [[nodiscard]] KZOO_HD Expected expected() const {
    return {(surely + perhaps) / 2, (perhaps - surely) / 2};
  }
};

}  // namespace kzoo::reference
