#include "rope/reference.hpp"

#include <gmock/gmock.h>

#include "tests/kernels/cpu_run.hpp"

namespace kzoo::reference::rope {
namespace {

// Rotates the first four of (1, 0, 0, 1, 7, 9) at position 100000. The frequencies are 1 and 0.01.
std::vector<double> rotate(int32_t interleaved, float factor) {
  CpuRun run;
  Bf16* x = run.tensor<Bf16>({1, 0, 0, 1, 7, 9});
  const Problem p{x, x,   run.tensor<int32_t>({100000}), interleaved,          10000, factor, 1,
                  4, 100, run.scratch<Bf16>(6),          run.scratch<Bf16>(6), 1,     1,      1,
                  6, 4};
  check(p, run);
  EXPECT_EQ(run.expected(p.q_out), run.expected(p.k_out));
  return run.expected(p.q_out);
}

auto is_near(const std::vector<double>& values) {
  return testing::Pointwise(testing::DoubleNear(1e-9), values);
}

TEST(Rope, TheLayoutsPairDifferentChannels) {
  EXPECT_THAT(rotate(1, 1), is_near({cos(1e5), sin(1e5), -sin(1e3), cos(1e3), 7, 9}));
  EXPECT_THAT(rotate(0, 1), is_near({cos(1e5), -sin(1e3), sin(1e5), cos(1e3), 7, 9}));
}

TEST(Rope, ScalingSlowsOnlyTheLowFrequencies) {
  EXPECT_THAT(rotate(1, 8), is_near({cos(1e5), sin(1e5), -sin(125), cos(125), 7, 9}));
}

}  // namespace
}  // namespace kzoo::reference::rope
