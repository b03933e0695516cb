#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "gemm_bf16/reference.hpp"
#include "gemm_fp8/reference.hpp"
#include "grouped_gemm_fp8/reference.hpp"
#include "prenorm_gemm_tf32/reference.hpp"
#include "tests/kernels/cpu_run.hpp"

namespace kzoo::reference {
namespace {

using testing::ElementsAre;

E4m3* ones(CpuRun& run, int64_t count) {
  auto* codes = run.scratch<E4m3>(count);
  std::fill_n(codes, count, E4m3::nearest(1));
  return codes;
}

TEST(E4m3, EveryCodeSurvivesARoundTripAndTiesGoToEven) {
  for (uint8_t bits = 0; bits < 0x7F; ++bits) EXPECT_EQ(E4m3::nearest(E4m3{bits}).bits, bits);
  EXPECT_EQ(E4m3{0x7E}, 448);
  EXPECT_EQ(E4m3{0x81}, -0x1p-9F);
  EXPECT_EQ(E4m3::nearest(17), 16);
  EXPECT_EQ(E4m3::nearest(31), 32);
  EXPECT_EQ(E4m3::nearest(-1e6F), -448);
}

TEST(GemmBf16, EqualsThreePlainLoopsAcrossSeveralUnits) {
  CpuRun run;
  const int64_t m = 11;
  const int64_t n = 300;
  const int64_t k = 5;
  const gemm_bf16::Problem p{
      run.scratch<Bf16>(m * k), run.scratch<Bf16>(n * k), run.scratch<Bf16>(m * n), m, n, k};
  generate(p, Random(1), run);
  check(p, run);
  std::vector<double> plain;
  for (int64_t at = 0; at < m * n; ++at) {
    double& sum = plain.emplace_back();
    for (int64_t i = 0; i < k; ++i) sum += double{p.a[at / n * k + i]} * p.b[at % n * k + i];
  }
  EXPECT_THAT(run.expected(p.d), testing::Pointwise(testing::DoubleEq(), plain));
}

TEST(GemmFp8, EachBlockTakesItsOwnScales) {
  CpuRun run;
  const gemm_fp8::Problem p{ones(run, 2 * 256),
                            run.tensor<float>({1, 2, 0, 0, 3, 4, 0, 0}),
                            ones(run, 256 * 256),
                            run.tensor<float>({1, 10, 100, 1000}),
                            run.scratch<Bf16>(2 * 256),
                            2,
                            256,
                            256};
  check(p, run);
  const std::vector<double>& d = run.expected(p.d);
  EXPECT_THAT((std::array{d[127], d[128], d[256], d[511]}),
              ElementsAre(128 * 31, 128 * 3100, 128 * 42, 128 * 4200));
}

TEST(GroupedGemmFp8, ARowTakesItsExpertsWeightsAndTheRestAreUndefined) {
  CpuRun run;
  auto* a_scale = run.scratch<float>(256);
  std::fill_n(a_scale, 256, 1);
  const grouped_gemm_fp8::Problem p{ones(run, 256 * 128),
                                    a_scale,
                                    ones(run, 3 * 128 * 128),
                                    run.tensor<float>({2, 3, 5}),
                                    run.tensor<int32_t>({0, 128, 128}),
                                    run.tensor<int32_t>({1, 0, 2}),
                                    run.scratch<Bf16>(256 * 128),
                                    3,
                                    256,
                                    3,
                                    2,
                                    128,
                                    128};
  check(p, run);
  const auto row = [&](size_t index) { return run.expected(p.d).at(128 * index); };
  EXPECT_THAT((std::array{row(0), row(1), row(129), row(130)}),
              ElementsAre(256, kAnything, 640, kAnything));
}

TEST(Ragged, LengthsKeepTheirTotalAndReachBothLimits) {
  std::vector<int32_t> lengths(101);
  split_unevenly(lengths.data(), 101, 2020, 0, 40, Random(1));
  EXPECT_EQ(std::reduce(lengths.begin(), lengths.end()), 2020);
  EXPECT_THAT(std::ranges::minmax(lengths), testing::FieldsAre(0, 40));
}

TEST(PrenormGemmTf32, TheFirstSplitIsLongerAndBLosesItsLowBits) {
  CpuRun run;
  const prenorm_gemm_tf32::Problem p{run.scratch<Bf16>(192),
                                     run.scratch<float>(192),
                                     run.scratch<float>(2),
                                     run.scratch<float>(2),
                                     1,
                                     1,
                                     192,
                                     2};
  std::fill_n(p.a, 192, Bf16::nearest(2));
  std::fill_n(p.b, 192, 1 + 0x1.fp-11F);
  check(p, run);
  EXPECT_THAT(run.expected(p.d), ElementsAre(256, 128));
  EXPECT_THAT(run.expected(p.squares), ElementsAre(512, 256));
}

}  // namespace
}  // namespace kzoo::reference
