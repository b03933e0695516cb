#include <gmock/gmock.h>

#include "l2_tile_exchange/reference.hpp"
#include "tests/kernels/cpu_run.hpp"

namespace kzoo::reference::l2_tile_exchange {
namespace {

using testing::ElementsAre;

std::vector<double> mix(std::initializer_list<float> column, int64_t mixes, int64_t partial_bytes) {
  CpuRun run;
  const Problem p{run.tensor<Bf16>(column), run.scratch<Bf16>(mixes), 1, mixes, partial_bytes};
  check(p, run);
  return run.expected(p.y);
}

TEST(L2TileExchange, MixesTheSignedSquares) {
  EXPECT_THAT(mix({1, -2, 3, 5}, 4, 2), ElementsAre(31, -11, -37, 21));
}

TEST(L2TileExchange, RoundsTheIntermediateOnlyWhenItIsNarrow) {
  // 17 squared is 289, which bf16 rounds to 288.
  EXPECT_THAT(mix({17, -16, 0, 0}, 1, 4), ElementsAre(33));
  EXPECT_THAT(mix({17, -16, 0, 0}, 1, 2), ElementsAre(32));
}

}  // namespace
}  // namespace kzoo::reference::l2_tile_exchange
