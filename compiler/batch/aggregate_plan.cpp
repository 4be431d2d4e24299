#include "compiler/batch/aggregate_plan.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "compiler/plan/builder_state.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

Target target_for(const Expr& fresh) {
  const BuilderType& builder = *as_builder(fresh.type());
  const Exprs& arguments = fresh.as<NewBuilder>()->arguments;
  // clang-format off
  switch (builder.kind) {
    case BuilderKind::reduce: return {builder, Strategy::reduce};
    case BuilderKind::hashed: return {builder, Strategy::hash};
    case BuilderKind::indexed: return {builder, Strategy::copies, length(arguments[0])};
    case BuilderKind::partition: return {builder, Strategy::append, arguments[0]};
    default: return {builder, Strategy::append};
  }
  // clang-format on
}

// Merges all that `target` holds into `builder`.
Expr poured(const Target& target, const Expr& contents, const Expr& builder) {
  if (target.strategy == Strategy::reduce) return merge(builder, contents);
  if (target.strategy == Strategy::hash) return ops::merge_all(entries(contents), builder);
  if (target.strategy == Strategy::append) return ops::merge_all(contents, builder);
  return for_each(contents, builder,
                  [](const Expr& b, const Expr& i, const Expr& x) { return merge(b, tuple({i, x})); });
}

class AggregatePlanner {
 public:
  AggregatePlanner(const Lambda& program, const Encoding& encoding, const PassSelection& passes)
      : inputs_(program, encoding),
        constants_(inputs_.constants.begin(), inputs_.constants.end()),
        proofs_(only_proofs(passes)),
        row_count_(count_rows()),
        finish_(split(program.body, true)) {}

  [[nodiscard]] Plan plan() const {
    const Exprs contents = in_order_of_words();
    Exprs finishing = inputs_.constants;
    finishing.insert(finishing.end(), contents.begin(), contents.end());
    const Expr done = variable("t", finish_.type());
    const auto loop = [](LoopStep step) {
      return Step{variable("state", Type::structure({})), std::move(step)};
    };
    return {{loop(add_rows(false)),
             loop(add_rows(true)),
             loop(absorb(contents)),
             {done, TaskStep{optimize({finishing, finish_}, proofs_).body, {finishing, finishing}}}},
            done};
  }

 private:
  // Gives the code for the end. What may not be evaluated there is run early only if it cannot fail.
  Expr split(const Expr& expr, bool is_certain) {
    if (expr.as<Length>() != nullptr && column_of(expr.as<Length>()->vector)) return row_count_;
    if (column_of(expr)) {
      const auto found = collected_.find(expr);
      if (found != collected_.end()) return found->second;
      return collected_.emplace(expr, keep(*whole_loop(ops::collect(expr, appender(expr.type().element())))))
          .first->second;
    }
    const For* loop = whole_loop(expr);
    if (loop != nullptr && (is_certain || !traits(expr).may_fail) && goes_row_by_row(*loop))
      return keep(*loop);
    return map_parts(
        expr, [&](const Expr& operand) { return split(operand, is_certain); },
        [&](const Lambda& lambda) { return Lambda{lambda.parameters, split(lambda.body, false)}; });
  }

  [[nodiscard]] std::optional<std::size_t> column_of(const Expr& expr) const {
    const auto found =
        std::ranges::find_if(inputs_.columns, [&](const Expr& column) { return column.is(expr); });
    return found == inputs_.columns.end() ? std::nullopt : std::optional(found - inputs_.columns.begin());
  }

  [[nodiscard]] bool goes_row_by_row(const For& loop) const {
    return std::ranges::all_of(loop.inputs,
                               [this](const Expr& input) { return column_of(input).has_value(); }) &&
           std::ranges::all_of(free_variables(loop.body),
                               [this](const Expr& read) { return constants_.contains(read); }) &&
           reads_only(loop.builder, constants_) && !mentions(loop.body.body, loop.index());
  }

  Expr count_rows() {
    const auto count = [](const Expr& b, const Expr&, const Expr&) { return merge(b, integer(1)); };
    return keep(*for_each(inputs_.columns[0], merger(ScalarKind::i64, BinaryOp::add), count).as<For>());
  }

  // Makes the loop's builders part of the state, and gives their results.
  Expr keep(const For& loop) {
    loops_.push_back(loop);
    const Exprs builders = builder_parts(loop.builder.type(), loop.builder);
    return for_each_builder(loop.builder.type(), [&](std::size_t i) {
      const Target& target = targets_.emplace_back(target_for(builders[i]));
      const Expr& contents = contents_.emplace_back(variable("partial", target.output()));
      const BuilderKind kind = target.builder.kind;
      const bool is_result =
          kind == BuilderKind::reduce || kind == BuilderKind::hashed || kind == BuilderKind::append;
      return is_result ? contents : result(poured(target, contents, refresh(builders[i])));
    });
  }

  [[nodiscard]] Exprs in_order_of_words() const {
    Exprs ordered;
    for (const bool is_given : {false, true}) {
      for (std::size_t i = 0; i < targets_.size(); ++i) {
        if ((targets_[i].strategy == Strategy::copies) == is_given) ordered.push_back(contents_[i]);
      }
    }
    return ordered;
  }

  [[nodiscard]] Expr builders() const {
    Exprs all;
    for (const For& loop : loops_) all.push_back(loop.builder);
    return tuple(std::move(all));
  }

  [[nodiscard]] LoopStep add_rows(bool is_selected) const {
    For loop{is_selected ? Exprs{inputs_.selection} : inputs_.stored, builders(), {{}, tuple({})}};
    loop.body.parameters = loop_parameters(loop.inputs, loop.builder.type());
    Names names;
    const Expr row = names("row", is_selected ? cast(ScalarKind::i64, loop.element(0)) : loop.index());
    std::vector<std::optional<Expr>> elements(inputs_.columns.size());
    Exprs bodies;
    for (const For& part : loops_) {
      ExprMap<Expr> renamed = {{part.builder_parameter(), loop.builder_parameter()[bodies.size()]}};
      for (std::size_t i = 0; i < part.inputs.size(); ++i) {
        if (!mentions(part.body.body, part.element(i))) continue;
        const std::size_t column = *column_of(part.inputs[i]);
        if (!elements[column]) {
          const Expr stored = is_selected ? lookup(inputs_.stored[column], row) : loop.element(column);
          elements[column] = names("element", inputs_.encoding.decode(column, row, stored));
        }
        renamed.emplace(part.element(i), *elements[column]);
      }
      bodies.push_back(refresh(part.body.body, std::move(renamed)));
    }
    loop.body.body = names.in(tuple(std::move(bodies)));

    const Exprs captures = inputs_.all();
    Lambda whole{captures, result(make(std::move(loop)))};
    whole.parameters.push_back(inputs_.selection);
    const For proved = *whole_loop(optimize(whole, proofs_).body);
    return {proved, length(proved.inputs[0]), {captures, captures}, targets_};
  }

  [[nodiscard]] LoopStep absorb(const Exprs& captures) const {
    const Expr loop = for_each(range(integer(1)), builders(), [&](const Expr& b, const Expr&, const Expr&) {
      const Exprs parts = builder_parts(b.type(), b);
      return for_each_builder(b.type(),
                              [&](std::size_t i) { return poured(targets_[i], contents_[i], parts[i]); });
    });
    return {*loop.as<For>(), integer(1), {captures, captures}, targets_, false};
  }

  BatchInputs inputs_;
  ExprSet constants_;
  PassSelection proofs_;
  std::vector<For> loops_;
  std::vector<Target> targets_;  ///< For the builders of all those.
  Exprs contents_;               ///< For each target.
  ExprMap<Expr> collected_;
  Expr row_count_;
  Expr finish_;
};

}  // namespace

Plan make_aggregate_plan(const Lambda& program, const Encoding& encoding, const PassSelection& passes) {
  return AggregatePlanner(program, encoding, passes).plan();
}

}  // namespace spotweld::compiler
