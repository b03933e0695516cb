#include <gmock/gmock.h>

#include "rmsnorm/reference.hpp"
#include "tests/kernels/cpu_run.hpp"

namespace kzoo::reference::rmsnorm {
namespace {

TEST(Rmsnorm, MatchesValuesWorkedOnPaper) {
  // With eps = 4 the roots are sqrt(5 + 4) and sqrt(0 + 4).
  CpuRun run;
  const Problem p{
      run.tensor<Bf16>({3, -1, 0, 0}), run.tensor<Bf16>({2, 6}), 4, run.scratch<Bf16>(4), 2, 2};
  check(p, run);
  EXPECT_THAT(run.expected(p.y), testing::ElementsAre(2, -2, 0, 0));
}

TEST(Rmsnorm, GeneratedRowsComeOutWithAMeanSquareOfOneUnlessEpsMatters) {
  constexpr int64_t kRows = 60;
  constexpr int64_t kHidden = 64;
  CpuRun run;
  const Problem p{run.scratch<Bf16>(kRows * kHidden),
                  run.scratch<Bf16>(kHidden),
                  1e-5F,
                  run.scratch<Bf16>(kRows * kHidden),
                  kRows,
                  kHidden};
  generate(p, Random(7), run);
  check(p, run);
  std::vector<double> mean_squares(kRows);
  for (size_t i = 0; i < kRows * kHidden; ++i) {
    mean_squares[i / kHidden] +=
        std::pow(run.expected(p.y)[i] / p.weight[i % kHidden], 2) / kHidden;
  }
  EXPECT_THAT(mean_squares,
              testing::Each(testing::AnyOf(testing::DoubleNear(1, 1e-4), testing::Lt(0.2))));
  EXPECT_THAT(mean_squares, testing::Contains(testing::Lt(0.2)));
  EXPECT_THAT(mean_squares, testing::Contains(testing::Gt(0.9)));
}

}  // namespace
}  // namespace kzoo::reference::rmsnorm
