#pragma once

// Sparse matrices, and making them. matrix.h has the operations on one.

#include <concepts>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>

#include <spotweld/context.h>
#include <spotweld/sequences.h>

namespace spotweld {

struct Shape {
  template <std::integral Rows, std::integral Columns>
  constexpr Shape(Rows row_count, Columns column_count)
      : rows(static_cast<std::int64_t>(row_count)), columns(static_cast<std::int64_t>(column_count)) {}

  std::int64_t rows;
  std::int64_t columns;
  bool operator==(const Shape&) const = default;
};

/// An evaluated matrix in SciPy's compressed sparse row form. `indptr` and `indices` are both i32 if the
/// number of entries and both dimensions fit that, and otherwise both i64.
template <class T>
struct Csr {
  Indices indptr;
  Indices indices;
  std::conditional_t<std::is_void_v<T>, Value, Vec<T>> data;
  Shape shape;
  bool is_canonical = false;  ///< Whether each row is known to have its columns in rising order, each once.
};

/// A matrix whose type of value is known at run time.
using AnyCsr = Csr<void>;

/// The same in compressed sparse column form: `indptr` has the columns' offsets, and `indices` holds rows.
template <class T>
struct Csc {
  Indices indptr;
  Indices indices;
  std::conditional_t<std::is_void_v<T>, Value, Vec<T>> data;
  Shape shape;
  bool is_canonical = false;  ///< Whether each column is known to have its rows in rising order, each once.
};

using AnyCsc = Csc<void>;

struct CsrOptions {
  /// Sorts each row by column. Entries of one column stay in arrival order.
  bool sort_indices = false;
  /// Sorts each row, and sums the entries of one column in arrival order, as SciPy's `tocsr` does.
  bool sum_duplicates = false;
};

namespace detail {

/// The kind of a matrix type's values, or nothing for any other type.
SPOTWELD_API std::optional<ScalarKind> matrix_kind(const Type& type);
SPOTWELD_API AnyCsr decode_matrix(const Value& value);
SPOTWELD_API bool is_csc(const Type& type);

template <class Entry>
constexpr auto find_entry_value() {
  if constexpr (std::is_void_v<Entry>) {
    return std::type_identity<void>();
  } else {
    static_assert(Record<Entry>, "an entry is (row, column, value); use sw::zip");
    using Fields = FieldsOf<Entry>;
    static_assert(std::tuple_size_v<Fields> == 3, "an entry is (row, column, value)");
    return std::type_identity<std::tuple_element_t<2, Fields>>();
  }
}

template <LazyValue Entries>
using EntryValue = typename decltype(find_entry_value<ElementOf<Entries>>())::type;
template <LazyValue Entries>
using MatrixOf = Lazy<Csr<EntryValue<Entries>>>;

}  // namespace detail

template <class T>
struct Codec<Csr<T>> {
  static bool accepts(const Type& type) {
    if constexpr (std::is_void_v<T>) {
      return detail::matrix_kind(type).has_value();
    } else {
      return detail::matrix_kind(type) == kind_of<T>;
    }
  }

  static AnyLazy encode(const Csr<T>& matrix) {
    return spotweld::apply("csr", matrix.indptr, matrix.indices, matrix.data, matrix.shape.rows,
                           matrix.shape.columns, matrix.is_canonical);
  }

  static Csr<T> decode(const Value& value) {
    AnyCsr matrix = detail::decode_matrix(value);
    if constexpr (std::is_void_v<T>) {
      return matrix;
    } else {
      return {matrix.indptr, matrix.indices, matrix.data.as<Vec<T>>(), matrix.shape, matrix.is_canonical};
    }
  }
};

template <class T>
struct Codec<Csc<T>> {
  static bool accepts(const Type& type) {
    return detail::is_csc(type) && Codec<Csr<T>>::accepts(type.fields()[0]);
  }

  static AnyLazy encode(const Csc<T>& matrix) {
    return spotweld::apply("as_csc", Codec<Csr<T>>::encode(turned<Csr<T>>(matrix)));
  }

  static Csc<T> decode(const Value& value) { return turned<Csc<T>>(Codec<Csr<T>>::decode(value[0])); }

 private:
  template <class To, class From>
  static To turned(const From& from) {
    return {from.indptr, from.indices, from.data, {from.shape.columns, from.shape.rows}, from.is_canonical};
  }
};

/// A lazy matrix over SciPy's three arrays, with no copy. Offsets and columns are checked at evaluation.
template <LazyValue Offsets, LazyValue Columns, LazyValue Data>
auto csr(const Offsets& indptr, const Columns& indices, const Data& data, Shape shape) {
  return Lazy<Csr<detail::ElementOf<Data>>>(
      spotweld::apply("csr", indptr, indices, data, shape.rows, shape.columns));
}

/// The same, over the arrays of a CSC matrix. Errors speak of its transpose.
template <LazyValue Offsets, LazyValue Rows, LazyValue Data>
auto csc(const Offsets& indptr, const Rows& indices, const Data& data, Shape shape) {
  return Lazy<Csc<detail::ElementOf<Data>>>(
      spotweld::apply("as_csc", spotweld::apply("csr", indptr, indices, data, shape.columns, shape.rows)));
}

/// The canonical matrix of the elements of a flat array, in row-major order, that are not zero.
template <LazyValue Values>
auto from_dense(const Values& values, Shape shape) {
  return Lazy<Csr<detail::ElementOf<Values>>>(
      spotweld::apply("from_dense", values, shape.rows, shape.columns));
}

/// A matrix from (row, column, value) entries. Within a row they keep their order, and duplicates and zeros
/// stay. A position outside `shape` is an error that names the entry.
template <LazyValue Entries>
auto scatter_csr(const Entries& entries, Shape shape, CsrOptions options = {}) {
  static_assert(detail::kAreIntegers<decltype(get<0>(entries)), decltype(get<1>(entries))>,
                "an entry's row and column must be integers");
  return detail::MatrixOf<Entries>(spotweld::apply("scatter_csr", entries, shape.rows, shape.columns,
                                                   options.sort_indices, options.sum_duplicates));
}

template <LazyValue Rows, LazyValue Columns, LazyValue Values>
auto scatter_csr(const Rows& rows, const Columns& columns, const Values& values, Shape shape,
                 CsrOptions options = {}) {
  return scatter_csr(zip(rows, columns, values), shape, options);
}

}  // namespace spotweld
