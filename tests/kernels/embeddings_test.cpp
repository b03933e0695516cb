#include <gmock/gmock.h>

#include <set>

#include "cluster_centroid_stats/reference.hpp"
#include "cluster_pairwise_stats/reference.hpp"
#include "tests/kernels/cpu_run.hpp"
#include "topk_exact/reference.hpp"
#include "topk_ivf/reference.hpp"
#include "topk_lattice/reference.hpp"
#include "two_means/reference.hpp"

namespace kzoo::reference {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using Values = std::initializer_list<float>;

// Rows of eight dimensions, of which the first two are given.
F16* plane(CpuRun& run, Values pairs) {
  auto* rows = run.scratch<F16>(4 * std::ssize(pairs));
  for (int64_t i = 0; i < std::ssize(pairs); ++i)
    rows[i / 2 * 8 + i % 2] = F16::nearest(pairs.begin()[i]);
  return rows;
}

// Right, right and up; then an empty cluster, and one of a single row.
Clusters three_clusters(CpuRun& run) {
  return {plane(run, {1, 0, 1, 0, 0, 1, 1, 0}), run.tensor<int32_t>({0, 3, 3, 4}), 4, 8, 3, 3};
}

auto is_near(const std::vector<double>& values) {
  return testing::Pointwise(DoubleNear(1e-9), values);
}

TEST(F16, EveryFiniteCodeSurvivesARoundTrip) {
  for (uint16_t bits = 0; bits < 0x7C00; ++bits)
    ASSERT_EQ(F16::nearest(static_cast<float>(F16{bits})).bits, bits);
  EXPECT_EQ(F16{0x3C00}, 1);
  EXPECT_EQ(F16{0x8001}, -0x1p-24);
}

TEST(Clusters, HeavyTailedSizesIncludeTheLargestTheEmptyAndTheSingle) {
  CpuRun run;
  std::vector<int32_t> start(101);
  generate_starts(start.data(), 100, 10'000, 2000, Random(1), run);
  std::set<int32_t> sizes;
  for (size_t i = 0; i < 100; ++i) sizes.insert(start[i + 1] - start[i]);
  EXPECT_EQ(start.back(), 10'000);
  EXPECT_THAT(sizes, testing::IsSupersetOf({0, 1, 2000}));
}

TEST(ClusterCentroidStats, MatchesValuesWorkedOnPaper) {
  CpuRun run;
  const cluster_centroid_stats::Problem p{three_clusters(run),    0.25F,
                                          run.scratch<float>(24), run.scratch<float>(4),
                                          run.scratch<float>(9),  run.scratch<int32_t>(6),
                                          run.scratch<int32_t>(3)};
  check(p, run);
  const double near = 1 - 2 / std::sqrt(5);
  const double far = 1 - 1 / std::sqrt(5);
  EXPECT_THAT(run.expected(p.distance), is_near({near, near, far, 0}));
  EXPECT_THAT(run.expected(p.stats), is_near({(2 * near + far) / 3, (far - near) * std::sqrt(2) / 3,
                                              far, 0, 0, 0, 0, 0, 0}));
  EXPECT_THAT(run.expected(p.counts), ElementsAre(0, 1, 0, 0, 0, 0));
  EXPECT_THAT(run.expected(p.degenerate), ElementsAre(0, 1, 1));
}

TEST(ClusterPairwiseStats, MatchesValuesWorkedOnPaperAndRefusesAnotherBin) {
  CpuRun run;
  const cluster_pairwise_stats::Problem p{
      three_clusters(run),     0.02F,
      run.scratch<float>(12),  run.tensor<float>({1 + 0x1p-8F, 0, 0}),
      run.scratch<int64_t>(3), run.scratch<int32_t>(3)};
  check(p, run);
  EXPECT_THAT(run.expected(p.stats),
              is_near({2.0 / 3, std::sqrt(2) / 3, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_THAT(run.expected(p.duplicates), ElementsAre(1, 0, 0));
  EXPECT_EQ(run.expected(p.median)[0], kAnything);
  p.median[0] += 0x1p-7F;
  check(p, run);
  EXPECT_NE(run.expected(p.median)[0], kAnything);
}

TEST(TwoMeans, TheFarthestRowSeedsTheFirstSideWhateverTheKernelSays) {
  CpuRun run;
  const two_means::Problem p{three_clusters(run),    run.tensor<int32_t>({0, 0, 1, 0}),
                             run.scratch<float>(48), run.scratch<int32_t>(6),
                             run.scratch<float>(3),  run.scratch<int32_t>(3)};
  check(p, run);
  EXPECT_THAT(run.expected(p.label), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(run.expected(p.sizes), ElementsAre(2, 1, 0, 0, 0, 0));
  EXPECT_THAT(run.expected(p.ratio), Each(0));
  EXPECT_THAT(run.expected(p.degenerate), ElementsAre(0, 1, 1));
}

// Rows that score 0.5, 1, 0.5 and 0.25 against the one query.
constexpr Values kBase = {0.5, 0, 1, 0, 0.5, 0, 0.25, 0};

Search answer(CpuRun& run, Values ids, Values scores) {
  return {plane(run, {1, 0}), run.tensor<float>(scores), run.tensor<int32_t>(ids), 1, 4, 8,
          std::ssize(ids)};
}

std::vector<double> judge_exact(Values ids, Values scores) {
  CpuRun run;
  const topk_exact::Problem p{answer(run, ids, scores), plane(run, kBase)};
  check(p, run);
  return run.expected(p.id);
}

TEST(TopkExact, EachWayOfBeingWrongBreaksItsRule) {
  EXPECT_THAT(judge_exact({1, 0}, {1, 0.5}), Each(kAnything));
  EXPECT_THAT(judge_exact({1, 0, 2, 3, -1}, {1, 0.5, 0.5, 0.25, -INFINITY}), Each(kAnything));
  EXPECT_EQ(judge_exact({1, 2}, {1, 0.5})[1], kNoneMissed);
  EXPECT_EQ(judge_exact({1, -1}, {1, -INFINITY})[1], kNoneMissed);
  EXPECT_EQ(judge_exact({0, 1}, {0.5, 1})[1], kOrdered);
  EXPECT_EQ(judge_exact({1, 1}, {1, 1})[1], kCandidates);
}

TEST(TopkIvf, OnlyProbedListsAreCandidatesAndProbingAllIsExact) {
  const auto judge = [](Values ids, Values scores, int64_t probes) {
    CpuRun run;
    const topk_ivf::Problem p{answer(run, ids, scores),
                              plane(run, {0, 1, 1, 0}),
                              run.tensor<int32_t>({0, 2, 4}),
                              plane(run, kBase),
                              2,
                              2,
                              probes};
    check(p, run);
    return run.expected(p.id)[0];
  };
  EXPECT_EQ(judge({2}, {0.5}, 1), kAnything);
  EXPECT_EQ(judge({1}, {1}, 1), kCandidates);
  EXPECT_EQ(judge({1}, {1}, 2), kAnything);
  EXPECT_EQ(judge({2}, {0.5}, 2), kNoneMissed);
}

TEST(TopkLattice, TheTableHasEveryPointOnceAndACodeScalesItsPoint) {
  EXPECT_EQ(topk_lattice::Counts().with(8, 10), topk_lattice::kPoints);
  std::vector<int32_t> points;
  for (int64_t rank = 0; rank < topk_lattice::kPoints; ++rank)
    points.push_back(topk_lattice::point_at(rank));
  EXPECT_EQ(std::set(points.begin(), points.end()).size(), points.size());

  // The first point is (-3, -1, 0, ...), here at the third length.
  CpuRun run;
  const topk_lattice::Problem p{answer(run, {0}, {0}), run.tensor<uint16_t>({2 << 14, 0, 0, 0}),
                                points.data(), run.tensor<F16>({1, 2, 0.5, 4})};
  check(p, run);
  EXPECT_THAT(run.expected(p.score), ElementsAre(-1.5));
}

}  // namespace
}  // namespace kzoo::reference
