// Lengths for ragged inputs.
#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference {

// Splits `total` into `parts` lengths from `least` to `most`, which must be possible. From an even
// split, each pair trades a random amount, and one pair in eight trades all that it can.
KZOO_HD inline void split_unevenly(int32_t* lengths, int64_t parts, int64_t total, int64_t least,
                                   int64_t most, Random random) {
  for (int64_t i = 0; i < parts; ++i) lengths[i] = static_cast<int32_t>((total + i) / parts);
  for (int64_t i = 0; i < parts / 2; ++i) {
    const bool forwards = random.stream(0).below(i, 2) == 0;
    int32_t& giver = lengths[forwards ? i : parts - 1 - i];
    int32_t& taker = lengths[forwards ? parts - 1 - i : i];
    const int64_t room = giver - least < most - taker ? giver - least : most - taker;
    const bool to_limit = random.stream(1).below(i, 8) == 0;
    const auto moved = static_cast<int32_t>(to_limit ? room : random.stream(2).below(i, room + 1));
    giver -= moved;
    taker += moved;
  }
}

}  // namespace kzoo::reference
