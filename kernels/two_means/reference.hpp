#pragma once

#include "common/reference/clusters.hpp"

namespace kzoo::reference::two_means {

struct Problem : Clusters {
  int32_t* label;
  float* centres;
  int32_t* sizes;
  float* ratio;
  int32_t* degenerate;
};

template <class Run>
void generate(Problem p, Random random, Run& run) {
  generate_clusters(p, random, run);
}

// One decision that rounding could turn changes all that follows it. So labels must match only in
// clusters where every choice was clearer than this. The rest is judged from the kernel's own
// labels.
constexpr double kNearTie = 2e-5;

struct Progress {
  double total;  // the sum of squares about the centroid
  bool active;   // it is sampled, and not degenerate
  bool unclear;
  int last_change;
};

// The reference's own run of the algorithm.
struct Lloyd {
  Clusters p;
  Progress* progress;
  double* centres;
  double* distance;
  int32_t* label;

  [[nodiscard]] KZOO_HD double* centre(int64_t cluster, int64_t side) const {
    return centres + (2 * cluster + side) * p.dim;
  }

  [[nodiscard]] KZOO_HD double squared_distance(int64_t row, const double* to) const {
    double sum = 0;
    for (int64_t i = 0; i < p.dim; ++i) sum += (p.row(row)[i] - to[i]) * (p.row(row)[i] - to[i]);
    return sum;
  }

  // Makes the row with the largest distance the centre of a side.
  KZOO_HD void seed(int64_t cluster, int64_t side) const {
    Progress& own = progress[cluster];
    int64_t farthest = p.start[cluster];
    double largest = -1;
    double total = 0;
    for (int64_t row = farthest, end = p.start[cluster + 1]; row < end; ++row) {
      total += distance[row];
      farthest = distance[row] > largest ? row : farthest;
      largest = fmax(largest, distance[row]);
    }
    if (side == 0) own.total = total;
    own.active = own.total > 1e-5 * static_cast<double>(p.size(cluster));
    if (!own.active) return;
    for (int64_t i = 0; i < p.dim; ++i) centre(cluster, side)[i] = p.row(farthest)[i];
    // A tie with a duplicate is no matter.
    for (int64_t row = p.start[cluster]; row < p.start[cluster + 1]; ++row) {
      if (distance[row] > largest - kNearTie && squared_distance(row, centre(cluster, side)) > 0)
        own.unclear = true;
    }
  }

  KZOO_HD void relabel(int64_t row, int round) const {
    const int64_t cluster = p.cluster_of(row);
    Progress& own = progress[cluster];
    if (!own.active || own.unclear || own.last_change < round - 1) return;
    const double lead =
        squared_distance(row, centre(cluster, 0)) - squared_distance(row, centre(cluster, 1));
    if (fabs(lead) < kNearTie) own.unclear = true;
    if (label[row] != (lead > 0 ? 1 : 0)) own.last_change = round;
    label[row] = lead > 0 ? 1 : 0;
  }
};

// Sets the centres to the means of the sides, in the clusters that changed in this round or later.
template <class Run>
void move_centres(Lloyd l, const int32_t* label, int round, Run& run) {
  run.each(l.p.clusters * 2 * l.p.dim, [=] KZOO_HD(int64_t i) {
    const int64_t cluster = i / l.p.dim / 2;
    if (!l.progress[cluster].active || l.progress[cluster].last_change < round) return;
    l.centres[i] = l.p.mean(cluster, i % l.p.dim, label, i / l.p.dim % 2);
  });
}

template <class Run>
Lloyd run_lloyd(Clusters p, Sample sample, Run& run) {
  const Lloyd l{p, run.template scratch<Progress>(p.clusters),
                run.template scratch<double>(p.clusters * 2 * p.dim),
                run.template scratch<double>(p.rows), run.template scratch<int32_t>(p.rows)};
  run.each(p.clusters, [=] KZOO_HD(int64_t c) {
    l.progress[c] = {0, sample.includes(c), false, 0};
  });
  run.each(p.rows, [=] KZOO_HD(int64_t row) { l.label[row] = 0; });
  move_centres(l, l.label, 0, run);
  for (int64_t side = 0; side < 2; ++side) {
    run.each(p.rows, [=] KZOO_HD(int64_t row) {
      const int64_t c = p.cluster_of(row);
      if (l.progress[c].active) l.distance[row] = l.squared_distance(row, l.centre(c, 0));
    });
    run.each(p.clusters, [=] KZOO_HD(int64_t c) {
      if (l.progress[c].active) l.seed(c, side);
    });
  }
  for (int round = 0; round < 10; ++round) {
    run.each(p.rows, [=] KZOO_HD(int64_t row) { l.relabel(row, round); });
    move_centres(l, l.label, round, run);
  }
  return l;
}

KZOO_HD inline double size_of_side(const Problem& p, int64_t cluster, int64_t side) {
  double size = 0;
  for (int64_t row = p.start[cluster], end = p.start[cluster + 1]; row < end; ++row)
    size += p.label[row] == side ? 1 : 0;
  return size;
}

template <class Run>
void check(Problem p, Run& run) {
  const Sample sample = run.sample();  // of clusters
  const Lloyd l = run_lloyd(p, sample, run);
  const auto of = [=] KZOO_HD(int64_t cluster, Expected expected) {
    if (!sample.includes(cluster)) return Expected::not_sampled();
    return l.progress[cluster].active ? expected : Expected{0};
  };
  run.expect(p.label, p.rows, [=] KZOO_HD(int64_t row) {
    const int64_t c = p.cluster_of(row);
    return of(c, {(l.progress[c].unclear ? p.label[row] : l.label[row]) == 1 ? 1.0 : 0.0});
  });

  move_centres(l, p.label, 0, run);
  run.expect(p.centres, p.clusters * 2 * p.dim, [=] KZOO_HD(int64_t i) {
    return of(i / p.dim / 2, {l.centres[i], 1});
  });
  run.expect(p.sizes, 2 * p.clusters, [=] KZOO_HD(int64_t i) {
    const double size = size_of_side(p, i / 2, i % 2);
    return of(i / 2, size > 0 ? Expected{size} : Expected::broken_rule(0));
  });
  run.each(p.rows, [=] KZOO_HD(int64_t row) {
    const int64_t c = p.cluster_of(row);
    l.distance[row] =
        l.progress[c].active ? l.squared_distance(row, l.centre(c, p.label[row] == 1 ? 1 : 0)) : 0;
  });
  run.expect(p.ratio, p.clusters, [=] KZOO_HD(int64_t c) {
    double within = 0;
    for (int64_t row = p.start[c], end = p.start[c + 1]; row < end; ++row)
      within += l.distance[row];
    return of(c, {within / l.progress[c].total, 1});
  });
  run.expect(p.degenerate, p.clusters, [=] KZOO_HD(int64_t c) {
    return sample.includes(c) ? Expected{l.progress[c].active ? 0.0 : 1.0}
                              : Expected::not_sampled();
  });
}

}  // namespace kzoo::reference::two_means
