#pragma once

#include <optional>

#include <spotweld/reindex.h>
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

struct CsrOptions {
  /// Sorts each row by column. Entries of one column stay in arrival order.
  bool sort_indices = false;
  /// Sorts each row, and sums the entries of one column in arrival order, as SciPy's `tocsr` does.
  bool sum_duplicates = false;
};

struct AccumulateOptions {
  /// For an entry with an id that was not asked for: `error` or `drop`.
  Missing missing = Missing::error;
  bool sort_indices = false;    ///< As in `CsrOptions`.
  bool sum_duplicates = false;  ///< As in `CsrOptions`.
};

namespace detail {

/// The kind of a matrix type's values, or nothing for any other type.
SPOTWELD_API std::optional<ScalarKind> matrix_kind(const Type& type);
SPOTWELD_API AnyCsr decode_matrix(const Value& value);
SPOTWELD_API AnyLazy csr(const AnyLazy& indptr, const AnyLazy& indices, const AnyLazy& data, Shape shape);
SPOTWELD_API AnyLazy scatter_csr(const AnyLazy& entries, Shape shape, CsrOptions options);
SPOTWELD_API AnyLazy accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, const AnyLazy& entries,
                                AccumulateOptions options);

template <class Entry>
constexpr auto find_entry_value() {
  if constexpr (std::is_void_v<Entry>) {
    return std::type_identity<void>();
  } else {
    static_assert(Record<Entry>, "an entry is (row, column, value); use sw::zip");
    using Fields = FieldsOf<Entry>;
    static_assert(std::tuple_size_v<Fields> == 3, "an entry is (row, column, value)");
    static_assert(IntegerOrUnknown<std::tuple_element_t<0, Fields>> &&
                      IntegerOrUnknown<std::tuple_element_t<1, Fields>>,
                  "an entry's row and column must be integers");
    return std::type_identity<std::tuple_element_t<2, Fields>>();
  }
}

template <LazyValue Entries>
using MatrixOf = Lazy<Csr<typename decltype(find_entry_value<ElementOf<Entries>>())::type>>;

/// A lazy value as it is, or else a view of a range.
template <class T>
auto lazy_or_view(const T& array) {
  if constexpr (LazyValue<T>) {
    return array;
  } else {
    return view(array);
  }
}

class SPOTWELD_API Accumulator {
 public:
  Accumulator(const AnyLazy& row_ids, const AnyLazy& column_ids, std::optional<ScalarKind> kind,
              AccumulateOptions options, Context context);

  void append(const AnyLazy& entries);
  [[nodiscard]] AnyLazy finalize() const;

 private:
  Context context_;
  AccumulateOptions options_;
  std::vector<AnyLazy> indexes_;
  std::optional<ScalarKind> kind_;
  std::vector<AnyLazy> chunks_;
};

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
    return detail::csr(lazy(matrix.indptr), lazy(matrix.indices), lazy(matrix.data), matrix.shape);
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

/// A lazy matrix over SciPy's three arrays, with no copy.
template <LazyValue Offsets, LazyValue Columns, LazyValue Data>
auto csr(const Offsets& indptr, const Columns& indices, const Data& data, Shape shape) {
  return Lazy<Csr<detail::ElementOf<Data>>>(detail::csr(indptr, indices, data, shape));
}

/// A matrix from (row, column, value) entries. Within a row they keep their order, and duplicates and zeros
/// stay. A position outside `shape` is an error that names the entry.
template <LazyValue Entries>
auto scatter_csr(const Entries& entries, Shape shape, CsrOptions options = {}) {
  return detail::MatrixOf<Entries>(detail::scatter_csr(entries, shape, options));
}

template <LazyValue Rows, LazyValue Columns, LazyValue Values>
auto scatter_csr(const Rows& rows, const Columns& columns, const Values& values, Shape shape,
                 CsrOptions options = {}) {
  return scatter_csr(zip(rows, columns, values), shape, options);
}

/// The matrix with a row for each of `row_ids` and a column for each of `column_ids`, from (row id, column
/// id, value) entries. They are read twice, and not copied.
template <LazyValue Entries>
auto accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, const Entries& entries,
                AccumulateOptions options = {}) {
  return detail::MatrixOf<Entries>(detail::accumulate(row_ids, column_ids, entries, options));
}

/// The same, from a container of chunks, each a tuple or a struct of three contiguous ranges, which it
/// borrows.
template <std::ranges::forward_range Chunks>
auto accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, Chunks&& chunks,
                AccumulateOptions options = {}) {
  static_assert(std::ranges::borrowed_range<Chunks> &&
                    std::is_lvalue_reference_v<std::ranges::range_reference_t<Chunks>>,
                "the chunks must stay in memory until evaluation; push others to a sw::CsrAccumulator");
  const auto view_chunk = [](const auto& chunk) {
    const auto& [rows, columns, values] = chunk;
    using std::ranges::range_value_t;
    using Entry = std::tuple<range_value_t<decltype(rows)>, range_value_t<decltype(columns)>,
                             range_value_t<decltype(values)>>;
    return std::pair(
        std::type_identity<Entry>(),
        Value::zip({detail::view_range(rows), detail::view_range(columns), detail::view_range(values)}));
  };
  using Entry = typename decltype(view_chunk(*std::ranges::begin(chunks)).first)::type;
  std::vector<Value> entries;
  for (const auto& chunk : chunks) entries.push_back(view_chunk(chunk).second);
  return accumulate(row_ids, column_ids, Array<Entry>(AnyLazy(Value::chain(Codec<Entry>::type(), entries))),
                    options);
}

/// `accumulate` for chunks that come one at a time. With no `T`, the values have the type of the first
/// chunk's, or `float` if there is none. One thread at a time may use it.
template <class T = void>
class CsrAccumulator {
 public:
  CsrAccumulator(const AnyLazy& row_ids, const AnyLazy& column_ids, AccumulateOptions options = {},
                 const Context& context = default_context())
      : state_(row_ids, column_ids, declared_kind(), options, context) {}

  /// Takes three lazy arrays or contiguous ranges, which it does not need afterwards. If it throws, what was
  /// accumulated before is intact.
  template <class Rows, class Columns, class Values>
  void append(const Rows& rows, const Columns& columns, const Values& values) {
    state_.append(
        zip(detail::lazy_or_view(rows), detail::lazy_or_view(columns), detail::lazy_or_view(values)));
  }

  /// The matrix of all that was appended so far.
  [[nodiscard]] Lazy<Csr<T>> finalize() const { return Lazy<Csr<T>>(state_.finalize()); }

 private:
  static std::optional<ScalarKind> declared_kind() {
    if constexpr (std::is_void_v<T>) {
      return std::nullopt;
    } else {
      return kind_of<T>;
    }
  }

  detail::Accumulator state_;
};

}  // namespace spotweld
