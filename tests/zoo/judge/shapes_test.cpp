#include "zoo/judge/shapes.hpp"

#include <gmock/gmock.h>

#include <set>

#include "tests/zoo/shipped.hpp"
#include "zoo/judge/statistics.hpp"

namespace kzoo::judge {
namespace {

std::set<Shape> axes_of(const std::vector<Workload>& workloads) {
  std::set<Shape> shapes;
  for (const Workload& workload : workloads) shapes.insert(workload.axes);
  return shapes;
}

TEST(Shapes, EveryOperatorGetsManyOnTheRightSideOfItsDomain) {
  for (const Operator& op : shipped().operators()) {
    const std::set<Shape> inside = axes_of(secret_shapes(op, op.domain, 1));
    EXPECT_GE(inside.size(), 12) << op.name;
    EXPECT_NE(inside, axes_of(secret_shapes(op, op.domain, 2))) << op.name;
    for (const Shape& shape : inside) {
      EXPECT_TRUE(contains(op.domain, shape) && op.is_defined_at(shape)) << describe(shape);
    }
    for (const Shape& shape : axes_of(outside_shapes(op, op.domain, 1))) {
      EXPECT_TRUE(!contains(op.domain, shape) && op.is_defined_at(shape)) << describe(shape);
    }
  }
}

TEST(Shapes, TheEdgesAreAlwaysTried) {
  using testing::Contains;
  using testing::Pair;
  const Operator& op = shipped().find_operator("rmsnorm");
  const std::set<Shape> inside = axes_of(secret_shapes(op, op.domain, 3));
  EXPECT_THAT(inside, Contains(Shape{{"rows", 1}, {"hidden", 8}}));
  EXPECT_THAT(inside, Contains(Contains(Pair("hidden", 16384))));
  EXPECT_THAT(axes_of(outside_shapes(op, op.domain, 3)), Contains(Contains(Pair("hidden", 9))));
}

TEST(Statistics, AnOutlierMovesNeitherMedianNorSpread) {
  EXPECT_THAT(summarise({12, 900, 10, 11, 13}), testing::FieldsAre(12, 2, 10, 5));
}

}  // namespace
}  // namespace kzoo::judge
