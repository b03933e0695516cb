// A B' in fp64, for the references of the matrix products.
#pragma once

#include "common/reference/reference.hpp"

namespace kzoo::reference {

// The work is cut into units of 8 rows by 256 columns. Each has 32 parts, which take every 32nd
// column, so that neighbouring threads of a GPU read neighbouring values.
struct Product {
  static constexpr int64_t kRows = 8;
  static constexpr int64_t kParts = 32;
  static constexpr int64_t kPartColumns = 8;
  static constexpr int64_t kColumns = kParts * kPartColumns;

  int64_t rows;     // rounded up to whole units
  int64_t columns;  // likewise
  Sample sample;
  double* values = nullptr;
  double* a_lengths = nullptr;
  double* b_lengths = nullptr;

  // The scale is the product of the two rows' lengths, which bounds the sum of |a b|.
  [[nodiscard]] KZOO_HD Expected at(int64_t row, int64_t column, int64_t group = 0) const {
    if (!sample.includes(column / kColumns * (rows / kRows) + row / kRows))
      return Expected::not_sampled();
    return {values[row * columns + column], a_lengths[row] * b_lengths[group * columns + column]};
  }
};

// Copies value_at(row, i) to a matrix with rows contiguous, and gives each row's length too.
template <class Run, class ValueAt>
double* transpose(Run& run, int64_t rows, int64_t depth, double* lengths, ValueAt value_at) {
  auto* matrix = run.template scratch<double>(depth * rows);
  run.each(rows, [=] KZOO_HD(int64_t row) {
    double squares = 0;
    for (int64_t i = 0; i < depth; ++i) {
      const double value = value_at(row, i);
      matrix[i * rows + row] = value;
      squares += value * value;
    }
    lengths[row] = sqrt(squares);
  });
  return matrix;
}

struct ProductSize {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t groups = 1;  // how many B there are
};

// a_at(row, i) and b_at(group, column, i) give the operands. group_of(row) says which B a row
// takes, or is negative if it takes none; it is asked of every eighth row, and holds for the next
// seven.
template <class Run, class AAt, class BAt, class GroupOf>
Product multiply(Run& run, ProductSize size, AAt a_at, BAt b_at, GroupOf group_of) {
  using P = Product;
  const int64_t rows = (size.m + P::kRows - 1) / P::kRows * P::kRows;
  const int64_t columns = (size.n + P::kColumns - 1) / P::kColumns * P::kColumns;
  const int64_t b_rows = size.groups * columns;
  const P product{rows,
                  columns,
                  run.sample(),
                  run.template scratch<double>(rows * columns),
                  run.template scratch<double>(rows),
                  run.template scratch<double>(b_rows)};

  const double* a =
      transpose(run, rows, size.k, product.a_lengths,
                [=] KZOO_HD(int64_t row, int64_t i) { return row < size.m ? a_at(row, i) : 0.0; });
  const double* b =
      transpose(run, b_rows, size.k, product.b_lengths, [=] KZOO_HD(int64_t row, int64_t i) {
        return row % columns < size.n ? b_at(row / columns, row % columns, i) : 0.0;
      });

  run.each(rows / P::kRows * columns / P::kPartColumns, [=] KZOO_HD(int64_t part) {
    const int64_t unit = part / P::kParts;
    const int64_t top = unit % (rows / P::kRows) * P::kRows;
    const int64_t left = unit / (rows / P::kRows) * P::kColumns + part % P::kParts;
    const int64_t group = group_of(top);
    if (group < 0 || !product.sample.includes(unit)) return;

    double sums[P::kRows][P::kPartColumns] = {};
    for (int64_t i = 0; i < size.k; ++i) {
      for (int64_t r = 0; r < P::kRows; ++r) {
        for (int64_t c = 0; c < P::kPartColumns; ++c) {
          sums[r][c] +=
              a[i * rows + top + r] * b[i * b_rows + group * columns + left + c * P::kParts];
        }
      }
    }
    for (int64_t r = 0; r < P::kRows; ++r) {
      for (int64_t c = 0; c < P::kPartColumns; ++c) {
        product.values[(top + r) * columns + left + c * P::kParts] = sums[r][c];
      }
    }
  });
  return product;
}

}  // namespace kzoo::reference
