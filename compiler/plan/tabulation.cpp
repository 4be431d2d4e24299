#include "compiler/plan/tabulation.h"

#include <optional>

#include "compiler/analysis/lanes.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/ops/basic/loops.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// An element of a table from outside the loop.
struct TableEntry {
  Expr table;
  Expr index;  ///< It is -1 where the value is a constant instead, as for a null.
};

std::optional<TableEntry> as_table_entry(const Expr& value, const ExprSet& outside) {
  if (is_flat(value.type()) || !holds_only_bytes(value.type())) return std::nullopt;
  if (const auto* read = value.as<Lookup>())
    return outside.contains(read->vector) ? std::optional(TableEntry{read->vector, read->index})
                                          : std::nullopt;
  const auto* block = value.as<Let>();
  const auto* choice = value.as<If>();
  if (block == nullptr && (choice == nullptr || !outside.contains(choice->on_false.body)))
    return std::nullopt;
  std::optional<TableEntry> entry =
      as_table_entry(block != nullptr ? block->body : choice->on_true.body, outside);
  if (!entry) return entry;
  entry->index = block != nullptr ? let(block->bindings, entry->index)
                                  : if_else(choice->condition, entry->index, integer(-1));
  return traits(entry->index).has_loop ? std::nullopt : entry;
}

// The library's own functions have no effects. A user's may.
bool calls_user(const Expr& node) {
  return node.as<Extern>() != nullptr && !node.as<Extern>()->name.starts_with("spotweld_");
}

bool is_costly(const Expr& expr) {
  bool found = traits(expr).has_loop;
  if (!found) {
    for_each_node(expr, [&](const Expr& node) {
      found |= node.as<Extern>() != nullptr ||
               (node.as<Bytewise>() != nullptr && node.as<Bytewise>()->op == ByteOp::find);
    });
  }
  return found;
}

/// An expression as a function of one table entry and of what is outside the loop, if it is one.
class FunctionOfEntry {
 public:
  FunctionOfEntry(const Expr& expr, const ExprSet& outside, const ExprMap<Expr>& definitions)
      : outside_(outside), definitions_(definitions), body_(abstracted(expr, false)) {}

  [[nodiscard]] bool exists() const { return !reads_more_ && entry_; }
  [[nodiscard]] const TableEntry& entry() const { return *entry_; }
  [[nodiscard]] Expr of(const Expr& element) const {
    return refresh(needed_.empty() ? body_ : let(needed_, body_), {{*parameter_, element}});
  }

 private:
  // `is_done` says that the loop has evaluated it before the expression, so its index is safe to work out.
  Expr abstracted(const Expr& expr, bool is_done) {
    reads_more_ |= calls_user(expr);
    if (reads_more_ || outside_.contains(expr) || known_.contains(expr)) return expr;
    if (const std::optional<TableEntry> entry =
            is_done ? as_table_entry(expr, outside_) : plain_entry(expr)) {
      reads_more_ |= source_ && !equivalent(*source_, expr);
      if (!source_) parameter_ = variable("entry", expr.type());
      source_ = expr;
      entry_ = entry;
      return reads_more_ ? expr : *parameter_;
    }
    if (expr.as<Variable>() != nullptr) return with_definition(expr);
    if (const auto* block = expr.as<Let>()) {
      for (const Binding& binding : block->bindings) known_.insert(binding.variable);
    }
    const auto operand = [&](const Expr& child) { return abstracted(child, false); };
    // A proof of bounds may rest on what stays behind.
    if (const auto* read = expr.as<Lookup>()) return lookup(operand(read->vector), operand(read->index));
    return map_parts(expr, operand, [&](const Lambda& lambda) {
      known_.insert(lambda.parameters.begin(), lambda.parameters.end());
      return Lambda{lambda.parameters, operand(lambda.body)};
    });
  }

  [[nodiscard]] std::optional<TableEntry> plain_entry(const Expr& expr) const {
    const auto* read = expr.as<Lookup>();
    const bool is_plain =
        read != nullptr && read->index.as<Variable>() != nullptr && !known_.contains(read->index);
    return is_plain ? as_table_entry(expr, outside_) : std::nullopt;
  }

  Expr with_definition(const Expr& name) {
    const auto found = definitions_.find(name);
    reads_more_ |= found == definitions_.end();
    if (reads_more_) return name;
    const Expr value = abstracted(found->second, true);
    needed_.push_back({name, value});
    known_.insert(name);
    return name;
  }

  const ExprSet& outside_;
  const ExprMap<Expr>& definitions_;
  ExprSet known_;  ///< The variables that the function binds.
  std::vector<Binding> needed_;
  std::optional<Expr> source_;
  std::optional<Expr> parameter_;
  std::optional<TableEntry> entry_;
  bool reads_more_ = false;
  Expr body_;
};

}  // namespace

For with_lookups_tabulated(const For& loop, const PlanTable& tabulate) {
  bool looks_up_strings = false;
  for_each_node(loop.body.body, [&](const Expr& node) {
    looks_up_strings |=
        node.as<Lookup>() != nullptr && !is_flat(node.type()) && holds_only_bytes(node.type());
  });
  if (!looks_up_strings) return loop;
  const Exprs captured = free_variables(loop.body);
  const ExprSet outside(captured.begin(), captured.end());
  ExprMap<Expr> definitions;
  const Rewrite rewrite = [&](const Expr& expr) {
    if (!is_costly(expr)) return expr;
    if (!holds_builder(expr.type())) {
      if (const FunctionOfEntry function(expr, outside, definitions); function.exists()) {
        const auto& [table, index] = function.entry();
        const Expr values =
            tabulate(table, ops::map(table, [&](const Expr& entry) { return function.of(entry); }));
        return let("entry", refresh(index), [&](const Expr& at) {
          return if_else(ops::is_within(at, length(values)), lookup(values, at), expr);
        });
      }
    }
    if (const auto* block = expr.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) definitions.emplace(variable, value);
    }
    // What an inner loop looks up is seldom a column's value.
    return expr.as<For>() != nullptr || expr.as<Iterate>() != nullptr ? expr : map_children(expr, rewrite);
  };
  return {loop.inputs, loop.builder, {loop.body.parameters, rewrite(loop.body.body)}};
}

}  // namespace spotweld::compiler
