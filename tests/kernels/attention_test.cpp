#include <gmock/gmock.h>

#include <algorithm>

#include "attention_forward/reference.hpp"
#include "paged_decode/reference.hpp"
#include "tests/kernels/cpu_run.hpp"

namespace kzoo::reference {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

// Heads whose first channels have these values, and whose others are zero.
Bf16* heads(CpuRun& run, std::initializer_list<float> firsts) {
  auto* data = run.scratch<Bf16>(std::ssize(firsts) * kHeadDim);
  for (int64_t i = 0; i < std::ssize(firsts); ++i)
    data[i * kHeadDim] = Bf16::nearest(firsts.begin()[i]);
  return data;
}

TEST(AttentionForward, TheMaskIsAnchoredAtTheLastKey) {
  // Of three queries on two keys, the first sees none and the second one.
  CpuRun run;
  const attention_forward::Problem p{heads(run, {1, 1, 4}),
                                     heads(run, {0, 2}),
                                     heads(run, {10, 20}),
                                     heads(run, {0, 0, 0}),
                                     run.scratch<float>(3),
                                     1,
                                     3,
                                     2,
                                     1,
                                     1};
  check(p, run);
  const double weight = std::exp(8 / std::sqrt(128));
  const std::vector<double>& o = run.expected(p.o);
  EXPECT_THAT((std::array{o[0], o[128], o[256]}),
              ElementsAre(0, 10, DoubleNear((10 + 20 * weight) / (1 + weight), 1e-12)));
  EXPECT_THAT(run.expected(p.lse),
              ElementsAre(-INFINITY, 0, DoubleNear(std::log(1 + weight), 1e-12)));
}

TEST(PagedDecode, AgreesWithDenseAttentionOnTheGatheredCache) {
  constexpr int64_t kBatch = 3;
  constexpr int64_t kPages = 7;
  constexpr int64_t kToken = 2 * kHeadDim;  // two key heads
  constexpr int64_t kQuery = 3 * kToken;    // in groups of three
  CpuRun run;
  const paged_decode::Problem p{run.scratch<Bf16>(kBatch * kQuery),
                                run.scratch<Bf16>(kPages * 16 * kToken),
                                run.scratch<Bf16>(kPages * 16 * kToken),
                                run.scratch<int32_t>(kBatch + 1),
                                run.scratch<int32_t>(kPages),
                                run.scratch<int32_t>(kBatch),
                                run.scratch<Bf16>(kBatch * kQuery),
                                kBatch,
                                kPages,
                                4,
                                2,
                                3,
                                1};
  generate(p, Random(5), run);
  check(p, run);
  EXPECT_THAT(std::vector(p.page, p.page + kPages),
              testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6));

  for (int64_t b = 0; b < kBatch; ++b) {
    const int64_t keys = (p.start[b + 1] - p.start[b] - 1) * 16 + p.tail[b];
    const attention_forward::Problem dense{p.q + b * kQuery,
                                           run.scratch<Bf16>(keys * kToken),
                                           run.scratch<Bf16>(keys * kToken),
                                           run.scratch<Bf16>(kQuery),
                                           run.scratch<float>(6),
                                           1,
                                           1,
                                           keys,
                                           2,
                                           3};
    for (int64_t t = 0; t < keys; ++t) {
      const int64_t from = (p.page[p.start[b] + t / 16] * 16 + t % 16) * kToken;
      std::copy_n(p.k_pool + from, kToken, dense.k + t * kToken);
      std::copy_n(p.v_pool + from, kToken, dense.v + t * kToken);
    }
    check(dense, run);
    const auto own = run.expected(p.o).begin() + b * kQuery;
    EXPECT_THAT(std::vector(own, own + kQuery),
                testing::Pointwise(DoubleNear(1e-12), run.expected(dense.o)));
  }
}

}  // namespace
}  // namespace kzoo::reference
