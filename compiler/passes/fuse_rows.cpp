#include "compiler/passes/fuse_rows.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/analysis/accesses.h"
#include "ir/core/arrays.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;
using Bindings = std::vector<Binding>;

// LLVM's time for a kernel grows faster than its size.
constexpr std::size_t kLargestGroup = 16;

/// Arrays of one `let` whose first axes are those of `rows`, and which are linked by reading each other's
/// rows.
class RowGroup {
 public:
  RowGroup(const Let& block, const Binding& reduction)
      : block_(block), rows_(reduction.value.as<Tabulate>()->extents) {
    gather();
    keep_linked_to(reduction.variable);
  }

  [[nodiscard]] bool is_useful() const { return members_.size() > 1 && members_.size() <= kLargestGroup; }

  [[nodiscard]] Expr fused() const {
    Bindings before;
    Bindings after;
    ExprSet later;
    ExprSet used;
    for (const Binding& binding : block_.bindings) {
      if (members_.contains(binding.variable)) continue;
      const Exprs read = free_variables(binding.value);
      used.insert(read.begin(), read.end());
      const bool waits = std::ranges::any_of(
          read, [&](const Expr& one) { return members_.contains(one) || later.contains(one); });
      if (waits) later.insert(binding.variable);
      (waits ? after : before).push_back(binding);
    }
    for (const Expr& read : free_variables(block_.body)) used.insert(read);
    Exprs outputs;
    for (const Binding& binding : block_.bindings) {
      if (members_.contains(binding.variable) && used.contains(binding.variable))
        outputs.push_back(binding.variable);
    }
    if (outputs.size() == 1) {
      before.push_back({outputs[0], result(loop(outputs))});
    } else if (!outputs.empty()) {
      const Expr all = result(loop(outputs));
      const Expr named = before.emplace_back(Binding{variable("arrays", all.type()), all}).variable;
      for (std::size_t i = 0; i < outputs.size(); ++i) before.push_back({outputs[i], named[i]});
    }
    before.insert(before.end(), after.begin(), after.end());
    return let(std::move(before), block_.body);
  }

 private:
  struct Member {
    const Tabulate* array;
    Exprs sources;  ///< The members that it reads.
  };

  [[nodiscard]] std::span<const Expr> leading(const Exprs& all) const {
    return std::span(all).first(std::min(all.size(), rows_.size()));
  }
  [[nodiscard]] Exprs trailing(const Exprs& all) const {
    return {all.begin() + std::ssize(rows_), all.end()};
  }

  // A short row is better off in registers, which fuse_arrays and unrolling see to.
  [[nodiscard]] bool has_these_rows(const Tabulate& array) const {
    const auto is_same = [](const Expr& one, const Expr& other) { return equivalent(one, other); };
    return std::ranges::equal(leading(array.extents), rows_, is_same) &&
           (array.extents.size() == rows_.size() || !std::ranges::all_of(trailing(array.extents), is_short));
  }

  // All that could share a loop. What reads a member as a whole must wait for the loop, as must its own
  // readers.
  void gather() {
    ExprSet waiting;
    for (const auto& [variable, value] : block_.bindings) {
      const Tabulate* array = movable_array(value);
      Member member{array != nullptr && has_these_rows(*array) ? array : nullptr};
      const ExprMap<Accesses> accesses = member.array != nullptr ? find_accesses(value) : ExprMap<Accesses>();
      bool waits = false;
      for (const Expr& read : free_variables(value)) {
        const auto source = members_.find(read);
        if (source != members_.end()) member.sources.push_back(read);
        waits |=
            waiting.contains(read) ||
            (source != members_.end() &&
             (member.array == nullptr || !reads_own_row(*array, accesses.at(read), *source->second.array)));
      }
      if (waits) waiting.insert(variable);
      if (!waits && member.array != nullptr) members_.emplace(variable, std::move(member));
    }
  }

  [[nodiscard]] bool reads_own_row(const Tabulate& reader, const Accesses& accesses,
                                   const Tabulate& source) const {
    return accesses.fit(source) && std::ranges::all_of(accesses.reads, [&](const Index* read) {
             return std::ranges::equal(leading(read->indices), leading(reader.body.parameters), SameNode());
           });
  }

  void keep_linked_to(const Expr& first) {
    ExprSet linked = {first};
    for (std::size_t count = 0; count != linked.size();) {
      count = linked.size();
      for (const auto& [variable, member] : members_) {
        for (const Expr& source : member.sources) {
          if (linked.contains(variable) || linked.contains(source)) linked.insert({variable, source});
        }
      }
    }
    std::erase_if(members_, [&](const auto& entry) { return !linked.contains(entry.first); });
  }

  [[nodiscard]] Expr loop(const Exprs& outputs) const {
    Exprs builders;
    for (const Expr& output : outputs) builders.push_back(appender(output.type().element()));
    const auto step = [&](const Expr& b, const Expr& position, const Expr& /*same*/) {
      Names names;
      Exprs row = unravel(rows_, position);
      for (Expr& index : row) index = names("row", index);
      ExprMap<Expr> locals;
      for (const auto& [variable, value] : block_.bindings) {
        if (!members_.contains(variable)) continue;
        const Expr code = reading(locals, element_at(*value.as<Tabulate>(), row));
        locals.emplace(variable, names(variable.as<Variable>()->name, code));
      }
      Exprs next;
      for (const Expr& output : outputs)
        next.push_back(append_row(outputs.size() == 1 ? b : b[next.size()], output, locals.at(output)));
      return names.in(outputs.size() == 1 ? next[0] : tuple(std::move(next)));
    };
    return for_each(range(element_count(rows_)), outputs.size() == 1 ? builders[0] : tuple(builders), step);
  }

  // The range tells the planner how long the result is.
  [[nodiscard]] Expr append_row(const Expr& builder, const Expr& output, const Expr& row) const {
    const Exprs extents = trailing(members_.at(output).array->extents);
    if (extents.empty()) return merge(builder, row);
    return for_each(zip({range(extents.size() == 1 ? extents[0] : element_count(extents)), row}), builder,
                    [](const Expr& b, const Expr&, const Expr& x) { return merge(b, field(x, 1)); });
  }

  [[nodiscard]] Expr reading(const ExprMap<Expr>& locals, const Expr& code) const {
    const Expr inner = map_children(code, [&](const Expr& child) { return reading(locals, child); });
    const auto* read = inner.as<Index>();
    const auto local = read != nullptr ? locals.find(read->vector) : locals.end();
    if (local == locals.end()) return inner;
    if (read->indices.size() == rows_.size()) return local->second;
    return unchecked_index(local->second, trailing(read->extents), trailing(read->indices));
  }

  const Let& block_;
  Exprs rows_;
  ExprMap<Member> members_;
};

std::optional<Expr> fuse_one_group(const Let& block) {
  for (const Binding& binding : block.bindings) {
    const Tabulate* array = movable_array(binding.value);
    if (array == nullptr || !traits(array->body.body).has_loop) continue;
    if (const RowGroup group(block, binding); group.is_useful()) return group.fused();
  }
  return std::nullopt;
}

}  // namespace

Expr fuse_rows(const Expr& program) {
  if (!traits(program).has_loop) return program;
  // Within a loop, the arrays are in the cache already.
  if (program.as<For>() != nullptr || program.as<Tabulate>() != nullptr) return program;
  Expr fused = map_children(program, fuse_rows);
  while (const std::optional<Expr> next =
             fused.as<Let>() != nullptr ? fuse_one_group(*fused.as<Let>()) : std::nullopt)
    fused = *next;
  return fused;
}

}  // namespace spotweld::compiler
