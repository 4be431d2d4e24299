#include "compiler/batch/stage_constants.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>

#include "ir/core/build.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

class Stager {
 public:
  explicit Stager(std::span<const Expr> constants) : constants_(constants.begin(), constants.end()) {}

  Expr stage(const Expr& expr) {
    if (const auto* named = expr.as<Let>()) return stage(*named);
    if (traits(expr).has_loop && is_constant(expr))
      return move_out({variable("constant", expr.type()), expr});
    return map_parts(expr, [this](const Expr& operand) { return stage(operand); }, std::identity());
  }

  [[nodiscard]] Exprs read_by(const Expr& expr) const {
    Exprs read;
    std::ranges::copy_if(free_variables(expr), std::back_inserter(read),
                         [this](const Expr& variable) { return constants_.contains(variable); });
    return read;
  }

  [[nodiscard]] Expr prelude_of(const Exprs& needed) const { return let(moved_, tuple(needed)); }

 private:
  Expr stage(const Let& node) {
    std::vector<Binding> kept;
    for (const auto& [variable, value] : node.bindings) {
      if (is_constant(value)) {
        move_out({variable, value});
      } else {
        kept.push_back({variable, stage(value)});
      }
    }
    return let(std::move(kept), stage(node.body));
  }

  [[nodiscard]] bool is_constant(const Expr& expr) const {
    return !holds_builder(expr.type()) && expr.as<Range>() == nullptr && reads_only(expr, constants_);
  }

  Expr move_out(Binding binding) {
    constants_.insert(binding.variable);
    return moved_.emplace_back(std::move(binding)).variable;
  }

  ExprSet constants_;
  std::vector<Binding> moved_;
};

}  // namespace

Staged stage_constants(const Lambda& program, std::size_t columns, const PassSelection& passes) {
  const Lambda whole = optimize(program, without_proofs(passes));
  const auto constants = std::span(whole.parameters).subspan(columns);
  Stager stager(constants);
  Lambda rest{{whole.parameters.begin(), whole.parameters.begin() + static_cast<std::ptrdiff_t>(columns)},
              stager.stage(whole.body)};
  const Exprs needed = stager.read_by(rest.body);
  rest.parameters.insert(rest.parameters.end(), needed.begin(), needed.end());
  return {{{constants.begin(), constants.end()}, stager.prelude_of(needed)}, std::move(rest)};
}

}  // namespace spotweld::compiler
