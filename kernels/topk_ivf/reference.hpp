#pragma once

#include "common/reference/search.hpp"

namespace kzoo::reference::topk_ivf {

struct Problem : Search {
  F16* centroid;
  int32_t* start;
  F16* base;
  int64_t lists;
  int64_t max_rows;
  int64_t probes;
};

// Each list has a topic of its own, which is its centroid.
template <class Run>
void generate(Problem p, Random random, Run& run) {
  generate_starts(p.start, p.lists, p.rows, p.max_rows, random.stream(0), run);
  generate_queries(p, p.lists, random.stream(1), run);
  generate_rows(p.centroid, p.lists, p.dim, random.stream(1), run, [] KZOO_HD(int64_t list) {
    return Recipe{list, 0, 0};
  });
  generate_rows(p.base, p.rows, p.dim, random.stream(1), run, [=] KZOO_HD(int64_t row) {
    const int64_t list = part_of(p.start, p.lists, row);
    return Recipe{
        list, p.start[list] + identity_of(random.stream(2), row, p.start[list + 1] - p.start[list]),
        2};
  });
}

// Whether a list is among a query's best, with `slack` added to its own centroid's score.
KZOO_HD inline bool is_probed(const Problem& p, const double* coarse, int64_t query, int64_t list,
                              double slack) {
  coarse += query * p.lists;
  int64_t better = 0;
  for (int64_t other = 0; other < p.lists && better < p.probes; ++other) {
    better += other != list && coarse[other] > coarse[list] + slack ? 1 : 0;
  }
  return better < p.probes;
}

template <class Run>
void check(Problem p, Run& run) {
  constexpr int64_t kShares = 32;      // of a list's rows
  const Sample sample = run.sample();  // of queries
  auto* coarse = run.template scratch<double>(p.queries * p.lists);
  run.each(p.queries * p.lists, [=] KZOO_HD(int64_t i) {
    coarse[i] = dot(p.query_row(i / p.lists), p.centroid + i % p.lists * p.dim, p.dim);
  });

  const Neighbours given = read_neighbours(p, run, [=] KZOO_HD(int64_t query, int64_t row) {
    const bool perhaps = is_probed(p, coarse, query, part_of(p.start, p.lists, row), kScoreTie);
    return perhaps ? dot(p.query_row(query), p.base + row * p.dim, p.dim) : NAN;
  });
  run.each(p.queries * p.lists * kShares, [=] KZOO_HD(int64_t i) {
    const int64_t query = i / kShares / p.lists;
    const int64_t list = i / kShares % p.lists;
    if (!sample.includes(query) || !is_probed(p, coarse, query, list, -kScoreTie)) return;
    for (int64_t row = p.start[list] + i % kShares; row < p.start[list + 1]; row += kShares) {
      given.challenge(query, row, dot(p.query_row(query), p.base + row * p.dim, p.dim));
    }
  });
  expect_neighbours(given, run);
}

}  // namespace kzoo::reference::topk_ivf
