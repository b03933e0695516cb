// The layout of a lattice code, and of a point in the table.
#pragma once

namespace kzoo::lattice {

constexpr int kCodeValues = 8;
constexpr int kPointBits = 14;  // the two bits above them choose the length
constexpr int kPointMask = (1 << kPointBits) - 1;
constexpr int kPoints = 14112;
constexpr int kCoordinateBias = 8;  // a nibble holds the coordinate plus this

}  // namespace kzoo::lattice
