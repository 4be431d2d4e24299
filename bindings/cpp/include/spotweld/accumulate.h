#pragma once

// Sparse matrices from (row id, column id, value) entries. The result has a row for each of `row_ids` and a
// column for each of `column_ids`, which are integers or strings, or an `Indexer`.

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <spotweld/reindex.h>
#include <spotweld/sparse.h>

namespace spotweld {

struct AccumulateOptions {
  /// For an entry with an id that is null or was not asked for: `error` or `drop`.
  Missing missing = Missing::error;
  bool sort_indices = false;    ///< As in `CsrOptions`.
  bool sum_duplicates = false;  ///< As in `CsrOptions`.
  /// How many chunks of a stream are fetched ahead, on a thread of their own. With 0 there is no such
  /// thread, and the source may use a chunk's memory again for the next.
  int prefetch = 1;
  /// What errors call a stream.
  std::string stream_name;
};

/// The matrix of a one-shot stream of arrays of entries, whose values are of one `kind`. `next` gives nothing
/// at the end. It is called only when the matrix is evaluated, and a second evaluation is an error.
///
/// A failure is an `Error` with the chunk's number, from 0. What `next` threw is nested in it.
SPOTWELD_API Lazy<AnyCsr> accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids,
                                     std::function<std::optional<AnyLazy>()> next, ScalarKind kind,
                                     const AccumulateOptions& options = {});

namespace detail {

SPOTWELD_API AnyLazy accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, const AnyLazy& entries,
                                const AccumulateOptions& options);

/// A lazy value as it is, or else a range that is read in place.
template <class T>
auto lazy_or_share(const T& array, const std::shared_ptr<const void>& owner = nullptr) {
  if constexpr (LazyValue<T>) {
    return array;
  } else {
    return share(array, owner);
  }
}

/// The entries of a chunk, which they keep alive.
template <class Chunk>
auto take_entries(Chunk chunk) {
  if constexpr (LazyValue<Chunk>) {
    return chunk;
  } else {
    const auto held = std::make_shared<const Chunk>(std::move(chunk));
    const auto& [rows, columns, values] = *held;
    return spotweld::zip(lazy_or_share(rows, held), lazy_or_share(columns, held),
                         lazy_or_share(values, held));
  }
}

template <class Chunks>
concept StaysInMemory = std::ranges::forward_range<Chunks> && std::ranges::borrowed_range<Chunks> &&
                        std::is_lvalue_reference_v<std::ranges::range_reference_t<Chunks>> &&
                        !LazyValue<std::ranges::range_value_t<Chunks>>;

class SPOTWELD_API Accumulator {
 public:
  Accumulator(const AnyLazy& row_ids, const AnyLazy& column_ids, std::optional<ScalarKind> kind,
              AccumulateOptions options, Context context);

  void append(const AnyLazy& entries);
  [[nodiscard]] AnyLazy finalize() const;

 private:
  Context context_;
  AccumulateOptions options_;
  std::shared_ptr<const void> accumulation_;
  std::optional<ScalarKind> kind_;
  std::vector<AnyLazy> chunks_;
};

}  // namespace detail

/// From an array of entries. They are read twice, and not copied.
template <LazyValue Entries>
auto accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, const Entries& entries,
                const AccumulateOptions& options = {}) {
  return detail::MatrixOf<Entries>(detail::accumulate(row_ids, column_ids, entries, options));
}

/// The same, from a container of chunks, each a tuple or a struct of three contiguous ranges, which it
/// borrows.
template <std::ranges::input_range Chunks>
  requires detail::StaysInMemory<Chunks>
auto accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, Chunks&& chunks,
                const AccumulateOptions& options = {}) {
  const auto view_chunk = [](const auto& chunk) {
    const auto& [rows, columns, values] = chunk;
    using Entry = std::tuple<detail::ElementIn<decltype(rows)>, detail::ElementIn<decltype(columns)>,
                             detail::ElementIn<decltype(values)>>;
    return std::pair(
        std::type_identity<Entry>(),
        Value::zip({detail::view_range(rows), detail::view_range(columns), detail::view_range(values)}));
  };
  using Entry = typename decltype(view_chunk(*std::ranges::begin(chunks)).first)::type;
  std::vector<Value> entries;
  for (const auto& chunk : chunks) entries.push_back(view_chunk(chunk).second);
  return spotweld::accumulate(row_ids, column_ids,
                              Array<Entry>(AnyLazy(Value::chain(Codec<Entry>::type(), entries))), options);
}

/// From a one-shot stream, as above. `next` gives a `std::optional` of such a chunk, or of a typed array of
/// entries.
template <std::invocable Next>
auto accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, Next next,
                const AccumulateOptions& options = {}) {
  using Entries = decltype(detail::take_entries(std::move(*next())));
  using T = detail::EntryValue<Entries>;
  static_assert(!std::is_void_v<T>, "a stream of untyped chunks must be given the ScalarKind of its values");
  const auto entries = [source = std::make_shared<Next>(std::move(next))]() -> std::optional<AnyLazy> {
    auto chunk = (*source)();
    if (!chunk) return std::nullopt;
    return detail::take_entries(std::move(*chunk));
  };
  return Lazy<Csr<T>>(spotweld::accumulate(row_ids, column_ids, entries, kind_of<T>, options));
}

/// Any other input range of chunks is such a stream. It is borrowed, or taken over if it is a temporary. A
/// chunk that it gives by reference is copied.
template <std::ranges::input_range Chunks>
  requires(!detail::StaysInMemory<Chunks>)
auto accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids, Chunks&& chunks,
                const AccumulateOptions& options = {}) {
  using Chunk = std::ranges::range_value_t<Chunks>;
  struct Cursor {
    Chunks range;
    std::optional<std::ranges::iterator_t<Chunks>> position;

    std::optional<Chunk> operator()() {
      if (position) {
        ++*position;
      } else {
        position.emplace(std::ranges::begin(range));
      }
      if (*position == std::ranges::end(range)) return std::nullopt;
      return **position;
    }
  };
  return spotweld::accumulate(row_ids, column_ids, Cursor{std::forward<Chunks>(chunks), std::nullopt},
                              options);
}

/// `accumulate` for chunks that the caller pushes. With no `T`, the values have the type of the first
/// chunk's, or `float` if there is none. One thread at a time may use it.
template <class T = void>
class CsrAccumulator {
 public:
  CsrAccumulator(const AnyLazy& row_ids, const AnyLazy& column_ids, const AccumulateOptions& options = {},
                 const Context& context = default_context())
      : state_(row_ids, column_ids, declared_kind(), options, context) {}

  /// Takes three lazy arrays or contiguous ranges, which it does not need afterwards. If it throws, what was
  /// accumulated before is intact.
  template <class Rows, class Columns, class Values>
  void append(const Rows& rows, const Columns& columns, const Values& values) {
    state_.append(
        zip(detail::lazy_or_share(rows), detail::lazy_or_share(columns), detail::lazy_or_share(values)));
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
