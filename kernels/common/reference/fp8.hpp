// What the references of the block-scaled FP8 products share.
#pragma once

#include "common/reference/product.hpp"

namespace kzoo::reference {

constexpr int64_t kScaleBlock = 128;

// Codes as quantising noise gives them, with the largest of a block near 448.
template <class Run>
void generate_codes(E4m3* codes, int64_t count, Random random, Run& run) {
  run.each(count, [=] KZOO_HD(int64_t i) { codes[i] = E4m3::nearest(150 * random.normal(i)); });
}

// Scales that differ enough for a wrong one to show.
template <class Run>
void generate_scales(float* scales, int64_t count, Random random, Run& run) {
  run.each(count, [=] KZOO_HD(int64_t i) { scales[i] = (0.5F + random.uniform(i)) / 150; });
}

// FP8 tensor cores err in proportion to each block's sum, and those errors add as noise does. So
// the scale is the size of a typical output, and not the bound on the sum of |a b|.
KZOO_HD inline Expected with_typical_scale(Expected expected, int64_t depth) {
  expected.scale /= sqrt(static_cast<double>(depth));
  return expected;
}

}  // namespace kzoo::reference
