#pragma once

#include <optional>

#include "compiler/kernel/lowering/item.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {
class Runs;
}

namespace spotweld::compiler::kernel {

/// Writes the code for IR expressions, all within one task.
class ExpressionLowering {
 public:
  /// One input of a loop: stored elements, or the start and the stride of a range.
  struct LoopInput {
    std::optional<Storage> storage;
    Operand start;
    Operand stride;
  };

  /// The part of a loop to run.
  struct Span {
    Operand first;  ///< The index of its first iteration. Stored sources start there.
    Operand count;
    bool is_outermost = false;  ///< Whether it is a block of a parallel loop.
    bool has_positions = true;
  };

  /// A kernel may skip `check` nodes if another will run them before its work is used.
  ExpressionLowering(Code& code, bool runs_checks) : code_(code), runs_checks_(runs_checks) {}

  void bind(const ir::Expr& variable, Item item) { items_.insert_or_assign(variable, std::move(item)); }
  Item lower(const ir::Expr& expr);
  LoopInput range_input(const ir::Range& range);
  void run_loop(const ir::For& loop, const std::vector<LoopInput>& sources, const Span& span, Item builder);

 private:
  class NodeLowering;

  struct Iteration {
    const ir::For& loop;
    const std::vector<LoopInput>& sources;
    const Span& span;
    Operand i;  ///< Within the span.
  };

  void run_in_runs(const ir::For& loop, const Runs& runs, const std::vector<LoopInput>& sources,
                   const Span& span, const Item& builder);
  void run_in_lanes(const ir::For& loop, const std::vector<LoopInput>& sources, const Span& span,
                    Item builder, const Runs* runs);
  void run_iteration(const Iteration& now, const Item& builder);
  void bind_elements(const Iteration& iteration);
  void look_ahead(const Iteration& now, const std::vector<Item*>& builders);
  void prefetch_inputs(const Iteration& now);
  /// What later iterations will look up or merge into.
  void prefetch_tables(const Iteration& now, const std::vector<Item*>& builders);
  /// What this loop will look up in a later iteration of the serial loop around it.
  void prefetch_ranges(const Iteration& inner);
  /// The rows that later iterations of a serial loop will pick from a vector of vectors.
  void prefetch_rows(const Iteration& now);

  Code& code_;
  bool runs_checks_;
  ir::ExprMap<Item> items_;
  ir::ExprMap<Operand>
      cuts_;      ///< What the nodes that cut a loop into runs give in the first iteration of this run.
  Operand step_;  ///< The iteration within that run.
  const Iteration* enclosing_ = nullptr;  ///< Of the innermost loop whose body is being written.
};

}  // namespace spotweld::compiler::kernel
