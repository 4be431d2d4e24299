#include "compiler/passes/choose_loop_inputs.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "compiler/analysis/sizes.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

ExprSet as_set(const Exprs& exprs) { return {exprs.begin(), exprs.end()}; }

void add_input(For& loop, const Expr& input, const Expr& element) {
  loop.inputs.push_back(input);
  loop.body.parameters.push_back(element);
}

class InputChooser {
 public:
  Expr rewrite(const Expr& expr) {
    if (const auto* block = expr.as<Let>()) {
      for (const Binding& binding : block->bindings) sizes_.note(binding);
    }
    if (!traits(expr).has_loop) return expr;
    const int opened = expr.as<For>() != nullptr ? 1 : 0;
    open_loops_ += opened;
    Expr rewritten = map_children(expr, [this](const Expr& child) { return rewrite(child); });
    open_loops_ -= opened;
    const auto* loop = rewritten.as<For>();
    if (loop == nullptr) return rewritten;
    For chosen = without_unread(with_looked_up(*loop));
    const bool is_same =
        chosen.body.body.is(loop->body.body) && std::ranges::equal(chosen.inputs, loop->inputs, SameNode());
    return is_same ? rewritten : make(std::move(chosen));
  }

 private:
  [[nodiscard]] For with_looked_up(For loop) const {
    if (!contains<Lookup>(loop.body.body)) return loop;
    const ExprSet outside = as_set(free_variables(loop.body));
    ExprSet indices = {loop.index()};
    Exprs own_sizes;
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
      if (counts_from_zero(loop.inputs[i])) indices.insert(loop.element(i));
      std::ranges::copy(sizes_.of(loop.inputs[i]), std::back_inserter(own_sizes));
    }
    const auto is_as_long = [&](const Expr& vector) {
      return std::ranges::any_of(sizes_.of(vector),
                                 [&](const Expr& size) { return has_size(own_sizes, size); });
    };
    const Rewrite replace = [&](const Expr& expr) {
      const auto* read = expr.as<Lookup>();
      if (read == nullptr || !indices.contains(read->index) || !outside.contains(read->vector) ||
          !is_as_long(read->vector))
        return map_children(expr, replace);
      const auto is_it = [&](const Expr& input) { return input.is(read->vector); };
      const auto place =
          static_cast<std::size_t>(std::ranges::find_if(loop.inputs, is_it) - loop.inputs.begin());
      if (place == loop.inputs.size()) add_input(loop, read->vector, variable("x", expr.type()));
      return loop.element(place);
    };
    loop.body.body = replace(loop.body.body);
    return loop;
  }

  [[nodiscard]] For without_unread(const For& loop) const {
    const ExprSet read = as_set(free_variables(loop.body.body));
    const auto is_needed = [&](std::size_t i) {
      const Expr& input = loop.inputs[i];
      if (traits(input).has_check || sizes_.of(input).empty()) return true;
      if (counts_from_zero(input)) return false;
      // A loop over nothing but a vector of unknown size may yet fuse with its producer.
      return read.contains(loop.element(i)) ||
             (loop.inputs.size() == 1 && has_size(sizes_.of(input), length(input)));
    };
    Exprs checked_sizes;
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
      if (is_needed(i)) std::ranges::copy(sizes_.of(loop.inputs[i]), std::back_inserter(checked_sizes));
    }

    For kept{{}, loop.builder, {{loop.builder_parameter(), loop.index()}, loop.body.body}};
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
      const Expr& input = loop.inputs[i];
      Exprs unchecked = sizes_.of(input);
      std::erase_if(unchecked, [&](const Expr& size) { return has_size(checked_sizes, size); });
      checked_sizes.insert(checked_sizes.end(), unchecked.begin(), unchecked.end());
      // From its range, the planner can tell how much an inner loop does.
      const bool tells_size = open_loops_ > 0 && i == 0;
      if (is_needed(i) || (counts_from_zero(input) && (!unchecked.empty() || tells_size))) {
        add_input(kept, input, loop.element(i));
      } else if (counts_from_zero(input)) {
        kept.body.body = substitute(kept.body.body, {{loop.element(i), loop.index()}});
      } else {
        for (const Expr& size : unchecked) add_input(kept, range(size), variable("x", ScalarKind::i64));
      }
    }
    return kept;
  }

  Sizes sizes_;
  int open_loops_ = 0;
};

}  // namespace

Expr choose_loop_inputs(const Expr& program) { return InputChooser().rewrite(program); }

}  // namespace spotweld::compiler
