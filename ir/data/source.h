#pragma once

// Inputs that are not in memory when their graph is built: files that are decoded as a loop reaches them, and
// streams.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::ir {

/// Calls a task once with each number below a count, in any order and perhaps at once, and waits. If tasks
/// throw, it throws what the lowest of them did.
using RunTasks = std::function<void(std::size_t, const std::function<void(std::size_t)>&)>;

/// Runs tasks on the calling thread.
void in_turn(std::size_t count, const std::function<void(std::size_t)>& task);

/// Scalars that lie side by side in two places.
struct Move {
  std::int64_t from;
  std::int64_t to;
  std::int64_t count;
};

/// A run of scalars that must be read into memory before use. It lies in *blocks*, each of which costs as
/// much to read in part as whole. Any thread may use it.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual ScalarKind kind() const = 0;
  [[nodiscard]] virtual std::int64_t length() const = 0;
  /// The position after the block that holds `position`.
  [[nodiscard]] virtual std::int64_t block_end(std::int64_t position) const = 0;

  /// Writes `count` scalars from `first` on to `to`, packed, with each bool 0 or 1. A position must give the
  /// same scalar every time, or else an error: a loop may count in one reading and store by those counts in
  /// the next.
  virtual void read(std::int64_t first, std::int64_t count, std::byte* to, const RunTasks& run) const = 0;

  /// The same scalars in an order that has shorter blocks, for a loop to which order does not matter. Null if
  /// there is none. No scalar leaves the span of its own block.
  [[nodiscard]] virtual std::shared_ptr<const Source> reordered() const { return nullptr; }
  /// Of a source that has another order, or is one: appends where so many scalars from `first` on lie in the
  /// other. Each move is from within one block of the reordered source.
  virtual void add_moves(std::int64_t first, std::int64_t count, std::vector<Move>& moves) const;
  /// Equal for two sources only if `reordered` moves their scalars alike.
  [[nodiscard]] virtual std::vector<std::int64_t> tiling() const { return {}; }
};

/// The scalars of `source`, of which this reads none.
Vector vector_of(std::shared_ptr<const Source> source);
/// The longer of its first two blocks, since a selection may start within one.
std::int64_t block_length(const Source& source);
/// Where a column that has a source starts in it.
std::int64_t position_in_source(const Column& column);
/// Whether any of its columns lies in a source.
bool has_source(const Chunk& chunk);
bool has_source(const Vector& vector);

/// What a deferred input may call on. Such an input has one value in all the graphs of one evaluation.
struct Evaluator {
  /// Evaluates a graph in the context that is resolving the input. The result may lie on a GPU.
  std::function<Value(const Expr&)> evaluate;
  RunTasks run;
  /// Like `evaluate`, but the result is on the host, and what merely views a source is left there.
  std::function<Value(const Expr&)> view;
};

/// An input that is made anew for each evaluation, before its program runs. Any thread may use it.
class DeferredInput {
 public:
  DeferredInput() = default;
  DeferredInput(const DeferredInput&) = delete;
  DeferredInput& operator=(const DeferredInput&) = delete;
  virtual ~DeferredInput() = default;

  /// The value, which has the input's type. Its scalars may lie in sources, but not its offsets.
  [[nodiscard]] virtual Value resolve(const Evaluator& evaluator) const = 0;
  /// The graphs that the value is made from, if it comes from nothing else and can be made any number of
  /// times.
  [[nodiscard]] virtual std::optional<Exprs> operands() const { return std::nullopt; }
};

}  // namespace spotweld::ir
