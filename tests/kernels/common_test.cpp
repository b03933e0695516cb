#include <gmock/gmock.h>

#include "common/reference/reference.hpp"

namespace kzoo::reference {
namespace {

TEST(Bf16, RoundsTiesToEven) {
  EXPECT_EQ(Bf16::nearest(257), 256);
  EXPECT_EQ(Bf16::nearest(259), 260);
  EXPECT_EQ(Bf16::nearest(-257.01F), -258);
}

TEST(Random, NormalValuesHaveMeanZeroAndDeviationOneAndStreamsAreUnrelated) {
  constexpr int kCount = 100'000;
  const Random random(1);
  double sum = 0;
  double squares = 0;
  double products = 0;
  for (int i = 0; i < kCount; ++i) {
    const double value = random.stream(0).normal(i);
    sum += value;
    squares += value * value;
    products += value * random.stream(1).normal(i);
  }
  EXPECT_NEAR(sum / kCount, 0, 0.02);
  EXPECT_NEAR(squares / kCount, 1, 0.02);
  EXPECT_NEAR(products / kCount, 0, 0.02);
}

TEST(Tolerance, FollowsTheValueAndTheScale) {
  const Tolerance tolerance{0.01, 0.001};
  EXPECT_TRUE(tolerance.accepts(100.9, {100}));
  EXPECT_FALSE(tolerance.accepts(101.1, {100}));
  EXPECT_TRUE(tolerance.accepts(0.9, {0, 1000}));
  EXPECT_FALSE(tolerance.accepts(0, {1e-30}));
}

TEST(Tolerance, NonFiniteValuesMustMatch) {
  const Tolerance loose{1e9, 0};
  EXPECT_FALSE(loose.accepts(NAN, {1}));
  EXPECT_FALSE(loose.accepts(INFINITY, {1}));
  EXPECT_FALSE(loose.accepts(-1e38, {-INFINITY}));
  EXPECT_TRUE(loose.accepts(-INFINITY, {-INFINITY}));
}

}  // namespace
}  // namespace kzoo::reference
