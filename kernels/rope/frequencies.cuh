// The angle by which each pair of channels turns from one position to the next.
#pragma once

#include <cmath>

namespace kzoo::rotary {

struct Frequencies {
  double base, factor, low, high, original_context;
  int rotary_dim;

  // In whole turns. Llama 3.1 slows by `factor` the pairs that turn less than `low` times over the
  // original context, keeps those that turn more than `high` times, and blends between.
  __host__ __device__ double turns_per_position(int pair) const {
    const double turns = pow(base, -2.0 * pair / rotary_dim) / (2 * M_PI);
    const double kept = fmin(fmax((original_context * turns - low) / (high - low), 0.0), 1.0);
    return turns * (kept + (1 - kept) / factor);
  }
};

}  // namespace kzoo::rotary
