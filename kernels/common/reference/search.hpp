// What the references of the searches share. Ids are judged by their exact scores, so that a near
// tie may go either way, and a missed neighbour may not.
#pragma once

#include "common/reference/embeddings.hpp"

namespace kzoo::reference {

constexpr double kScoreTie = 3e-5;
constexpr int64_t kTopics = 64;

// Each operator's Problem adds its own members to these.
struct Search {
  F16* query;
  float* score;
  int32_t* id;
  int64_t queries;
  int64_t rows;
  int64_t dim;
  int64_t k;

  [[nodiscard]] KZOO_HD const F16* query_row(int64_t index) const { return query + index * dim; }
};

// Which vector a row repeats: each appears about three times, so there are ties across any
// division.
KZOO_HD inline int64_t identity_of(Random random, int64_t row, int64_t rows) {
  return random.below(row, rows / 3 + 1);
}

// Every eighth query is nearly the first axis.
template <class Run>
void generate_queries(Search p, int64_t topics, Random vectors, Run& run) {
  generate_rows(p.query, p.queries, p.dim, vectors, run, [=] KZOO_HD(int64_t q) {
    return Recipe{vectors.stream(2).below(q, topics), -1 - q, 1, 1,
                  vectors.stream(3).below(q, 8) == 0 ? 1e4F : 0};
  });
}

enum SearchRule { kCandidates, kOrdered, kNoneMissed };

struct Neighbours {
  Search p;
  double* exact;  // the score of each id given: minus infinity for padding, NaN for no candidate
  int32_t* missed;

  // Notes whether a candidate should have displaced a query's last neighbour.
  KZOO_HD void challenge(int64_t query, int64_t row, double score) const {
    const int64_t last = (query + 1) * p.k - 1;
    if (!(score > exact[last] + kScoreTie || (score == exact[last] && row < p.id[last]))) return;
    for (int64_t i = query * p.k; i <= last; ++i) {
      if (p.id[i] == row) return;
    }
    missed[query] = 1;
  }

  [[nodiscard]] KZOO_HD Expected judge_id(int64_t i) const {
    if (std::isnan(exact[i])) return Expected::broken_rule(kCandidates);
    for (int64_t j = i - i % p.k; j < i && p.id[i] >= 0; ++j) {
      if (p.id[j] == p.id[i]) return Expected::broken_rule(kCandidates);
      if (!(p.score[j] > p.score[i] || (p.score[j] == p.score[i] && p.id[j] < p.id[i])))
        return Expected::broken_rule(kOrdered);
    }
    return (i + 1) % p.k == 0 && missed[i / p.k] != 0 ? Expected::broken_rule(kNoneMissed)
                                                      : Expected::anything();
  }
};

// score_of(query, row) is NaN unless the row may be a candidate. Then challenge with every row that
// surely is one, and call expect_neighbours.
template <class Run, class ScoreOf>
Neighbours read_neighbours(Search p, Run& run, ScoreOf score_of) {
  const Neighbours given{p, run.template scratch<double>(p.queries * p.k),
                         run.template scratch<int32_t>(p.queries)};
  run.each(p.queries * p.k, [=] KZOO_HD(int64_t i) {
    const int64_t row = p.id[i];
    given.exact[i] = row == -1                  ? -INFINITY
                     : row >= 0 && row < p.rows ? score_of(i / p.k, row)
                                                : NAN;
    given.missed[i / p.k] = 0;
  });
  return given;
}

template <class Run>
void expect_neighbours(Neighbours given, Run& run) {
  const int64_t count = given.p.queries * given.p.k;
  run.expect(given.p.id, count, [=] KZOO_HD(int64_t i) { return given.judge_id(i); });
  run.expect(given.p.score, count, [=] KZOO_HD(int64_t i) {
    return std::isnan(given.exact[i]) ? Expected::anything() : Expected{given.exact[i], 1};
  });
}

// For a search in which every row is a candidate.
template <class Run, class ScoreOf>
void check_all_rows(Search p, Run& run, ScoreOf score_of) {
  const Sample sample = run.sample();  // of runs of rows
  const Neighbours given = read_neighbours(p, run, score_of);
  run.each(p.rows * p.queries, [=] KZOO_HD(int64_t i) {
    const int64_t row = i / p.queries;
    if (sample.includes(row / 32))
      given.challenge(i % p.queries, row, score_of(i % p.queries, row));
  });
  expect_neighbours(given, run);
}

}  // namespace kzoo::reference
