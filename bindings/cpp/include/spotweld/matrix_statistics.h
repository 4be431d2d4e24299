#pragma once

// Statistics of a lazy sparse matrix. Cells that are not stored count as zeros, and duplicates as their sum.
//
//   auto variances = sw::column_statistics<sw::Statistic::var>(matrix, 1);

#include <cstdint>
#include <type_traits>

#include <spotweld/matrix.h>

namespace spotweld {

/// A `sum` is typed as by `row_sums`, and `count_nonzero` is `int64_t`. `mean`, `var` and `std` are worked
/// out as `double`, and are `float` for a matrix of those. The last two divide by the number of cells less
/// `ddof`.
enum class Statistic : std::uint8_t { sum, mean, var, std, min, max, count_nonzero };

namespace detail {

template <Statistic Which, LazyValue Matrix, class T = ValueIn<Matrix>>
using StatisticOf =
    std::conditional_t<Which == Statistic::count_nonzero, std::int64_t,
                       std::conditional_t<Which == Statistic::min || Which == Statistic::max, T,
                                          std::conditional_t<Which == Statistic::sum, SumOf<T>, FloatOf<T>>>>;

}  // namespace detail

/// An array with the statistic of each row.
template <Statistic Which, LazyValue Matrix>
auto row_statistics(const Matrix& matrix, double ddof = 0) {
  return detail::LazyOf<detail::VecOf<detail::StatisticOf<Which, Matrix>>>(
      spotweld::apply("row_statistics", matrix, static_cast<std::int64_t>(Which), ddof));
}

template <Statistic Which, LazyValue Matrix>
auto column_statistics(const Matrix& matrix, double ddof = 0) {
  return detail::LazyOf<detail::VecOf<detail::StatisticOf<Which, Matrix>>>(
      spotweld::apply("column_statistics", matrix, static_cast<std::int64_t>(Which), ddof));
}

/// Of all its cells.
template <Statistic Which, LazyValue Matrix>
auto matrix_statistic(const Matrix& matrix, double ddof = 0) {
  return detail::LazyOf<detail::StatisticOf<Which, Matrix>>(
      spotweld::apply("matrix_statistic", matrix, static_cast<std::int64_t>(Which), ddof));
}

/// Groups the rows by their `labels`. Gives the distinct labels as first seen, and a flat array with a row
/// for each of them, which has the statistic of each column over that group.
template <Statistic Which, LazyValue Matrix, LazyValue Labels>
auto group_statistics(const Matrix& matrix, const Labels& labels, double ddof = 0) {
  using Keys = detail::VecOf<detail::ElementOf<Labels>>;
  return detail::LazyOf<detail::TupleOf<Keys, detail::VecOf<detail::StatisticOf<Which, Matrix>>>>(
      spotweld::apply("group_statistics", matrix, labels, static_cast<std::int64_t>(Which), ddof));
}

}  // namespace spotweld
