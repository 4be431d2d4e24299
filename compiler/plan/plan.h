#pragma once

// The plan: the steps that the host takes to run a program. Only its sorts depend on the machine.
//
// A step's operands are *host expressions*: IR with no loop, which the host evaluates in time that does not
// depend on the data. Plan values are plain values. A builder that is resumed is held as its state: what
// it has combined so far, or a chunked vector of what was merged into it.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "compiler/analysis/number_order.h"
#include "compiler/machine.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// How a parallel loop serves one of its builders. These are the CPU's ways, and compiler/cuda has the GPU's.
enum class Strategy : std::uint8_t {
  reduce,     ///< Each block reduces, and the blocks combine in a fixed tree.
  store,      ///< The size is known, so blocks store straight into the result.
  append,     ///< Each block fills a buffer of its own, which becomes a chunk of the result.
  scan,       ///< Blocks reduce, and then run again from the total of those before them.
  copies,     ///< Each block merges into a private copy, and the copies are folded. See also `Sweep::stage`.
  hash,       ///< Each block fills a table, and the tables merge, in parallel if they are large.
  partition,  ///< Blocks count their keys, and then run again to place each value.
};

struct Target {
  ir::BuilderType builder;
  Strategy strategy = Strategy::append;
  /// For `store` and `scan`, how many values an iteration merges. For `copies`, the vector to start from.
  /// For a partitioner, the number of groups.
  std::optional<ir::Expr> operand;
  bool is_probed = false;  ///< For `hash`, whether its output is to be given an index.

  /// The builder's result, or for `store` and `append` the vector of all that was merged.
  [[nodiscard]] Type output() const;
};

/// The variables that generated code reads from outside itself, and the variables of the plan that give them.
struct Captures {
  ir::Exprs variables;
  ir::Exprs values;
};

struct Plan;

struct HostStep {
  ir::Expr value;
};

/// Runs generated code once, as a single task.
struct TaskStep {
  /// A variable of the code that stands for a new appender, which fills memory that the task is given.
  struct Store {
    ir::Expr builder;
    /// Which scalars of the result's element it gives.
    std::size_t first_column;
    std::size_t end_column;
  };

  ir::Expr code;
  Captures captures;
  std::vector<Store> stores;  ///< Only a batch's task has any.
};

/// Runs a loop in parallel. Gives a struct with the output of each target.
struct LoopStep {
  ir::For loop;  ///< Its inputs are variables of the plan, or ranges of captures. Its builder is not run.
  ir::Expr length;
  Captures captures;
  std::vector<Target> targets;
  bool has_positions =
      true;  ///< False for a loop that the planner made up, whose index no error should name.

  /// Whether a CPU cuts it into runs, as compiler/analysis/runs.h has them.
  bool has_runs = false;
  /// About how many iterations of inner loops each of its own has, if that is known before it starts.
  std::optional<ir::Expr> inner_work;

  /// Whether the loop runs twice, first to count.
  [[nodiscard]] bool is_replayed() const;
  /// Whether the outputs of runs over parts of the rows can be joined with no look at their elements.
  [[nodiscard]] bool splits_by_rows() const;
};

/// Puts two vectors end to end, without a copy.
struct ChainStep {
  ir::Expr first;
  ir::Expr second;
};

/// Views one field of a vector of structs.
struct FieldStep {
  ir::Expr vector;
  std::size_t field;
};

/// Copies a vector's chunks into one.
struct PackStep {
  ir::Expr vector;
};

/// Views values as segments, by offsets that an earlier step has checked.
struct SegmentsStep {
  ir::Expr offsets;
  ir::Expr values;
};

/// Readies a dictionary for probes: with a direct table if its keys span a narrow range, else a hash table.
struct IndexStep {
  ir::Expr dictionary;
};

struct BranchStep {
  ir::Expr condition;
  std::shared_ptr<const Plan> on_true;
  std::shared_ptr<const Plan> on_false;
  /// Whether `on_true` only saves work, so that if it fails or runs too long, `on_false` is taken after all.
  bool is_speculative = false;
};

/// Calls the runtime's sort of numbers.
struct NumberSortStep {
  ir::Expr numbers;
  NumberOrder order;
};

/// Sorts a vector of `length`: in one task if it is short, and otherwise by a plan that may read
/// `partition_bits`.
struct SortStep {
  ir::Expr length;
  ir::Expr partition_bits;
  std::shared_ptr<const Plan> whole;
  std::shared_ptr<const Plan> in_parallel;
  /// If there is one, it is taken instead whenever memory allows. It has a `NumberSortStep`, which cannot
  /// spill.
  std::shared_ptr<const Plan> by_numbers;
};

/// Multiplies matrices by BLAS, or if their strides do not suit it, by `loops`.
struct ProductStep {
  ir::Expr product;  ///< A `MatMul` of host expressions.
  std::shared_ptr<const Plan> loops;
};

/// Runs `body`, which reads `state` and gives {next state, bool}, until it gives false.
struct RepeatStep {
  ir::Expr initial;
  ir::Expr state;
  std::shared_ptr<const Plan> body;
};

struct Step {
  using Action = std::variant<HostStep, TaskStep, LoopStep, ChainStep, SegmentsStep, IndexStep, BranchStep,
                              SortStep, NumberSortStep, RepeatStep, ProductStep, FieldStep, PackStep>;

  ir::Expr output;
  Action action;
  ir::Exprs released;  ///< The plan's variables that no later step reads.
};

struct Plan {
  std::vector<Step> steps;
  ir::Expr result;
};

/// The host expressions that a step evaluates.
ir::Exprs operands(const TaskStep& step);
ir::Exprs operands(const LoopStep& step);

/// The variables that a step reads, leaving out what the steps of its inner plans do.
ir::Exprs variables_read_by(const Step& step);

/// What a user would call the step. It is empty for one that touches no elements.
const char* operation_of(const Step& step);
const char* operation_of(const LoopStep& step);
inline const char* operation_of(const TaskStep& /*step*/) { return "task"; }

/// Fills in each step's `released`.
void mark_lifetimes(Plan& plan);

/// Visits every step, those of inner plans included, in order.
void for_each_step(const Plan& plan, const std::function<void(const Step&)>& visit);

}  // namespace spotweld::compiler
