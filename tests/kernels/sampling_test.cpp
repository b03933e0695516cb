#include "sampling/reference.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "tests/kernels/cpu_run.hpp"

namespace kzoo::reference::sampling {
namespace {

// The tokens that the reference lets a kernel give for one row.
std::vector<int> allowed(std::initializer_list<float> row, float k, float top_p) {
  std::vector<int> tokens;
  for (int32_t token = -2; token <= std::ssize(row); ++token) {
    CpuRun run;
    const Problem p{run.tensor<float>(row),
                    run.tensor<int32_t>({k}),
                    &top_p,
                    nullptr,
                    &token,
                    1,
                    std::ssize(row),
                    0,
                    0};
    check(p, run);
    if (run.expected(p.token)[0] == kAnything) tokens.push_back(token);
  }
  return tokens;
}

// What the reference says of a sampler that draws among the top three by probability^power.
double judge_sampler(double power) {
  constexpr int64_t kRows = 4096;
  constexpr std::array kRow = {0.2F, 0.1F, 0.45F, 0.25F};
  CpuRun run;
  const Problem p{run.scratch<float>(4 * kRows),
                  run.scratch<int32_t>(kRows),
                  run.scratch<float>(kRows),
                  nullptr,
                  run.scratch<int32_t>(kRows),
                  kRows,
                  4,
                  0,
                  0};
  std::mt19937 random(1);
  std::discrete_distribution<int32_t> draw(
      {std::pow(kRow[0], power), 0, std::pow(kRow[2], power), std::pow(kRow[3], power)});
  for (int64_t row = 0; row < kRows; ++row) {
    std::ranges::copy(kRow, p.probability + 4 * row);
    p.top_k[row] = 3;
    p.top_p[row] = 1;
    p.token[row] = draw(random);
  }
  check(p, run);
  return run.expected(p.token)[0];
}

TEST(Sampling, BothFiltersApplyAndTiesStayTogether) {
  using testing::ElementsAre;
  EXPECT_THAT(allowed({0.1F, 0.5F, 0.2F, 0.2F}, 2, 1), ElementsAre(1, 2, 3));
  EXPECT_THAT(allowed({0.1F, 0.5F, 0.3F, 0.1F}, 9, 0.6F), ElementsAre(1, 2));
  EXPECT_THAT(allowed({0, NAN, 1}, 9, 1), ElementsAre(2));
  EXPECT_THAT(allowed({0, NAN}, 9, 1), ElementsAre(-1));
}

TEST(Sampling, OnlyDrawsInProportionPassTheFrequencyTest) {
  EXPECT_EQ(judge_sampler(1), kAnything);
  EXPECT_EQ(judge_sampler(0), kInProportion);
  EXPECT_EQ(judge_sampler(2), kInProportion);
}

}  // namespace
}  // namespace kzoo::reference::sampling
