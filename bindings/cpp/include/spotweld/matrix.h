#pragma once

// Operations on a lazy sparse matrix: a `Lazy<Csr<T>>`, or an `AnyLazy` that holds one. Those that go row by
// row fuse into one loop. Each keeps `is_canonical`, unless it says otherwise.

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <vector>

#include <spotweld/sparse.h>

namespace spotweld {
namespace detail {

template <template <class> class Form, class T>
struct FormValue {
  static_assert(std::is_void_v<T>,
                "this takes a lazy matrix: a Csr, or for sw::to_csr a Csc; sw::lazy makes one of a result");
  using Type = void;
};
template <template <class> class Form, class T>
struct FormValue<Form, Form<T>> {
  using Type = T;
};
/// The type of a lazy matrix's values.
template <LazyValue Matrix>
using ValueIn = typename FormValue<Csr, Held<Matrix>>::Type;
template <LazyValue Matrix>
using MatrixLike = Lazy<Csr<ValueIn<Matrix>>>;

template <class T>
using EntryOf = TupleOf<std::int64_t, std::int64_t, T>;
template <class T>
using SumOf = std::conditional_t<
    std::is_integral_v<T>,
    std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>, std::uint64_t, std::int64_t>, T>;
template <LazyValue Matrix, LazyValue Vector>
using ProductOf = Common<LazyOf<ValueIn<Matrix>>, LazyOf<ElementOf<Vector>>>;

/// `function` as one of (row, column, value), if it takes the value alone.
template <class T, class Function>
auto of_entry(Function& function) {
  return [&](const AnyLazy& row, const AnyLazy& column, const LazyOf<T>& value) {
    using Position = Lazy<std::int64_t>;
    if constexpr (std::is_invocable_v<Function&, const Position&, const Position&, const LazyOf<T>&>) {
      return function(Position(row), Position(column), value);
    } else {
      static_assert(std::is_invocable_v<Function&, const LazyOf<T>&>,
                    "the function must take a lazy value, or a lazy row, column and value");
      return function(value);
    }
  };
}

}  // namespace detail

/// A view of the rows from `begin` up to `end`, which may lie past the last.
template <LazyValue Matrix, detail::Operand Begin, detail::Operand End>
auto slice_rows(const Matrix& matrix, const Begin& begin, const End& end) {
  static_assert(detail::kAreIntegers<Begin, End>, "the bounds of slice_rows must be integers");
  return detail::MatrixLike<Matrix>(spotweld::apply("slice_rows", matrix, lazy(begin), lazy(end)));
}

/// The rows at `indices`, which are in any order and may repeat.
template <LazyValue Matrix, LazyValue Positions>
auto take_rows(const Matrix& matrix, const Positions& indices) {
  static_assert(detail::kAreIntegers<Positions>, "the indices of take_rows must be integers");
  return detail::MatrixLike<Matrix>(spotweld::apply("take_rows", matrix, indices));
}

/// The rows at which `mask` is true. Unlike `take_rows`, it fuses with what computes the matrix.
template <LazyValue Matrix, LazyValue Mask>
auto compress_rows(const Matrix& matrix, const Mask& mask) {
  return detail::MatrixLike<Matrix>(spotweld::apply("compress_rows", matrix, mask));
}

/// The columns from `begin` up to `end`, which may lie past the last.
template <LazyValue Matrix, detail::Operand Begin, detail::Operand End>
auto slice_columns(const Matrix& matrix, const Begin& begin, const End& end) {
  static_assert(detail::kAreIntegers<Begin, End>, "the bounds of slice_columns must be integers");
  return detail::MatrixLike<Matrix>(spotweld::apply("slice_columns", matrix, lazy(begin), lazy(end)));
}

/// The columns at `indices`, which are distinct. Within a row, entries keep their order, so the result stays
/// canonical only if the indices rise.
template <LazyValue Matrix, LazyValue Positions>
auto take_columns(const Matrix& matrix, const Positions& indices) {
  static_assert(detail::kAreIntegers<Positions>, "the indices of take_columns must be integers");
  return detail::MatrixLike<Matrix>(spotweld::apply("take_columns", matrix, indices));
}

/// The rows that are called `wanted`, if they are all called `names`. A name that is absent or that several
/// rows have is an error.
template <LazyValue Matrix, LazyValue Names, LazyValue Wanted>
auto take_rows_by_name(const Matrix& matrix, const Names& names, const Wanted& wanted) {
  return detail::MatrixLike<Matrix>(spotweld::apply("take_rows_by_name", matrix, names, wanted));
}

/// What stands for a column whose name is absent.
enum class MissingColumn : std::uint8_t { error, zero };

/// The same for columns, which are distinct.
template <LazyValue Matrix, LazyValue Names, LazyValue Wanted>
auto take_columns_by_name(const Matrix& matrix, const Names& names, const Wanted& wanted,
                          MissingColumn missing = MissingColumn::error) {
  return detail::MatrixLike<Matrix>(
      spotweld::apply("take_columns_by_name", matrix, names, wanted, static_cast<std::int64_t>(missing)));
}

/// One matrix below another. Their values are promoted to one type, so the result's is known at run time.
SPOTWELD_API Lazy<AnyCsr> vstack(const std::vector<AnyLazy>& matrices);
/// The same, side by side.
SPOTWELD_API Lazy<AnyCsr> hstack(const std::vector<AnyLazy>& matrices);

/// The value at each pair of a row and a column, as an array. A list of one is repeated. Duplicates add.
template <LazyValue Matrix, LazyValue Rows, LazyValue Columns>
auto take_cells(const Matrix& matrix, const Rows& rows, const Columns& columns) {
  static_assert(detail::kAreIntegers<Rows, Columns>, "the indices of take_cells must be integers");
  return detail::LazyOf<detail::VecOf<detail::ValueIn<Matrix>>>(
      spotweld::apply("take_cells", matrix, rows, columns));
}

/// Sorts each row by column. Entries of one column stay in stored order.
template <LazyValue Matrix>
auto sort_indices(const Matrix& matrix) {
  return detail::MatrixLike<Matrix>(spotweld::apply("sort_indices", matrix));
}

/// The canonical form: sorts each row, and sums the entries of one column in stored order.
template <LazyValue Matrix>
auto sum_duplicates(const Matrix& matrix) {
  return detail::MatrixLike<Matrix>(spotweld::apply("sum_duplicates", matrix));
}

/// Each row of the result is sorted. Duplicates stay, in stored order.
template <LazyValue Matrix>
auto transpose(const Matrix& matrix) {
  return detail::MatrixLike<Matrix>(spotweld::apply("transpose", matrix));
}

/// The same matrix, stored by columns.
template <LazyValue Matrix>
auto to_csc(const Matrix& matrix) {
  return Lazy<Csc<detail::ValueIn<Matrix>>>(spotweld::apply("to_csc", matrix));
}

/// The way back.
template <LazyValue Matrix>
auto to_csr(const Matrix& matrix) {
  return Lazy<Csr<typename detail::FormValue<Csc, detail::Held<Matrix>>::Type>>(
      spotweld::apply("to_csr", matrix));
}

/// Every cell, as a flat array in row-major order. Duplicates add.
template <LazyValue Matrix>
auto to_dense(const Matrix& matrix) {
  return detail::LazyOf<detail::VecOf<detail::ValueIn<Matrix>>>(spotweld::apply("to_dense", matrix));
}

/// The (row, column, value) of each entry, in stored order. Positions are `int64_t`.
template <LazyValue Matrix>
auto to_entries(const Matrix& matrix) {
  return detail::LazyOf<detail::VecOf<detail::EntryOf<detail::ValueIn<Matrix>>>>(
      spotweld::apply("to_entries", matrix));
}

/// Replaces the value of each stored cell, whose duplicates are summed first. `function` takes the value, or
/// the row, the column and the value, and gives a number of any type.
template <LazyValue Matrix, class Function>
auto map_entries(const Matrix& matrix, Function function) {
  using T = detail::ValueIn<Matrix>;
  auto whole = detail::of_entry<T>(function);
  using Result = detail::ResultOf<detail::EntryOf<T>, decltype(whole)>;
  static_assert(std::is_void_v<Result> || ScalarType<Result>,
                "the function of map_entries must give a number");
  return Lazy<Csr<Result>>(spotweld::apply("map_entries", matrix, detail::trace<detail::EntryOf<T>>(whole)));
}

/// The stored cells for which `keep` is true. It sees the same as the function of `map_entries`.
template <LazyValue Matrix, class Function>
auto filter_entries(const Matrix& matrix, Function keep) {
  using T = detail::ValueIn<Matrix>;
  auto whole = detail::of_entry<T>(keep);
  static_assert(detail::kIsBool<detail::ResultOf<detail::EntryOf<T>, decltype(whole)>>,
                "the function of filter_entries must give bool");
  return Lazy<Csr<T>>(spotweld::apply("filter_entries", matrix, detail::trace<detail::EntryOf<T>>(whole)));
}

/// Bools and signed integers give `int64_t`, and unsigned ones `uint64_t`. Floats add as `double`, and keep
/// their type.
template <LazyValue Matrix>
auto row_sums(const Matrix& matrix) {
  return detail::LazyOf<detail::VecOf<detail::SumOf<detail::ValueIn<Matrix>>>>(
      spotweld::apply("row_sums", matrix));
}

template <LazyValue Matrix>
auto column_sums(const Matrix& matrix) {
  return decltype(spotweld::row_sums(matrix))(spotweld::apply("column_sums", matrix));
}

/// Each row times its one of `factors`. The two types are promoted as for `*`.
template <LazyValue Matrix, LazyValue Factors>
auto scale_rows(const Matrix& matrix, const Factors& factors) {
  return Lazy<Csr<detail::ProductOf<Matrix, Factors>>>(spotweld::apply("scale_rows", matrix, factors));
}

/// The same for each column.
template <LazyValue Matrix, LazyValue Factors>
auto scale_columns(const Matrix& matrix, const Factors& factors) {
  return Lazy<Csr<detail::ProductOf<Matrix, Factors>>>(spotweld::apply("scale_columns", matrix, factors));
}

/// Each row scaled so that it sums to `total`, unless it sums to zero. Integers and bools give `double`.
template <LazyValue Matrix, detail::Operand Total = double>
auto normalize_rows(const Matrix& matrix, const Total& total = 1.0) {
  return Lazy<Csr<detail::FloatOf<detail::ValueIn<Matrix>>>>(
      spotweld::apply("normalize_rows", matrix, lazy(total)));
}

/// The matrix times an array with an element for each column. The two types are promoted as for `*`.
template <LazyValue Matrix, LazyValue Vector>
auto matvec(const Matrix& matrix, const Vector& vector) {
  return detail::LazyOf<detail::VecOf<detail::ProductOf<Matrix, Vector>>>(
      spotweld::apply("matvec", matrix, vector));
}

/// The matrix times a dense one that has `width` columns. That and the result are flat arrays in row-major
/// order. Neither this nor `matvec` builds a `transpose` that it is given.
template <LazyValue Matrix, LazyValue Dense, detail::Operand Width>
auto matmat(const Matrix& matrix, const Dense& dense, const Width& width) {
  return detail::LazyOf<detail::VecOf<detail::ProductOf<Matrix, Dense>>>(
      spotweld::apply("matmat", matrix, dense, lazy(width)));
}

/// The matrix's transpose times the matrix, as a flat array.
template <LazyValue Matrix>
auto gram(const Matrix& matrix) {
  return Array<double>(spotweld::apply("gram", matrix));
}

}  // namespace spotweld
