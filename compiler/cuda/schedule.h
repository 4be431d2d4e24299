#pragma once

// How a GPU runs a parallel loop. docs/gpu.md has the table.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/plan/plan.h"

namespace spotweld::compiler::cuda {

/// How a loop's kernel serves one builder. What it cannot finish, it *stages*: it stores or appends the
/// merged pairs, and later kernels make the result of those.
enum class Method : std::uint8_t {
  reduce,  ///< Totals by warp, by block, and then by grid.
  store,   ///< Straight into the result.
  append,  ///< Counts, scans the tasks' counts, and runs again to write.
  scan,    ///< Likewise, with the tasks' totals.
  atomic,  ///< Combines into the result with atomics.
  shared,  ///< The same, through a copy in each block's shared memory.
};

struct Route {
  Method method = Method::append;
  Type element = Type::structure({});  ///< Of the vector that it writes.
  /// What each task contributes to a total over all: a reduction's or a scan's value, or an appender's
  /// lengths.
  std::optional<ir::BuilderType> total;
  bool is_staged = false;
  std::int64_t shared_capacity = 0;

  [[nodiscard]] bool counts_first() const { return method == Method::append || method == Method::scan; }
  /// What the kernel takes for it: {the target's number, the vector, each block's total after one spare, each
  /// task's total within its block}. The number is how many keys there are, or else values for each row.
  [[nodiscard]] Type argument() const;
};

struct Schedule {
  std::vector<Route> routes;  ///< One for each target.
  bool has_lanes = true;      ///< Whether the lanes take rows. Otherwise they take the loops inside a row.
  bool is_balanced = false;   ///< Whether tasks share out rows plus the elements inside them, not just rows.

  [[nodiscard]] bool counts_first() const;
  [[nodiscard]] bool has_totals() const;
  /// Tells the schedules of one step apart.
  [[nodiscard]] std::string variant() const;
};

/// Whether the target's keys must lie below a number that its operand gives.
bool has_key_limit(const Target& target);

/// `numbers` has each target's number, as `Route::argument` has it.
Schedule make_schedule(const LoopStep& step, std::span<const std::int64_t> numbers);

/// The construct that keeps the step off a GPU, as in "cudf[name]", if it has one.
std::optional<std::string> gpu_obstacle(const LoopStep& step);
std::optional<std::string> gpu_obstacle(const TaskStep& step);

/// For people.
std::string_view describe_on_gpu(const Target& target);

}  // namespace spotweld::compiler::cuda
