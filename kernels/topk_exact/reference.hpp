#pragma once

#include "common/reference/search.hpp"

namespace kzoo::reference::topk_exact {

struct Problem : Search {
  F16* base;
};

// In half the smaller bases the first dimension rises from row to row. For a query along that axis
// the scores then ascend, and every candidate beats all before it.
template <class Run>
void generate(Problem p, Random random, Run& run) {
  const bool ascending = p.rows < 500'000 && random.stream(0).below(0, 2) == 0;
  generate_queries(p, kTopics, random.stream(1), run);
  generate_rows(p.base, p.rows, p.dim, random.stream(1), run, [=] KZOO_HD(int64_t row) {
    if (ascending)
      return Recipe{0, 0, 1, 1, 4 * static_cast<float>(row + 1) / static_cast<float>(p.rows)};
    const int64_t identity = identity_of(random.stream(2), row, p.rows);
    return Recipe{identity % kTopics, identity, 1};
  });
}

template <class Run>
void check(Problem p, Run& run) {
  check_all_rows(p, run, [=] KZOO_HD(int64_t query, int64_t row) {
    return dot(p.query_row(query), p.base + row * p.dim, p.dim);
  });
}

}  // namespace kzoo::reference::topk_exact
