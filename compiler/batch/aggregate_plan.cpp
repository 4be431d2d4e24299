#include "compiler/batch/aggregate_plan.h"

#include <algorithm>

#include "compiler/analysis/merges.h"
#include "compiler/batch/total_words.h"
#include "compiler/plan/builder_state.h"
#include "ir/core/combiner.h"
#include "ir/ops/scalar/combiners.h"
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

// As `merge_all`, but a vector of one value is not built.
Expr appended(const Expr& vector, const Expr& builder) {
  if (const auto* named = vector.as<Let>()) return let(named->bindings, appended(named->body, builder));
  const auto* written = vector.as<MakeVector>();
  return written != nullptr && written->values.size() == 1 ? merge(builder, written->values[0])
                                                           : ops::merge_all(vector, builder);
}

class AggregatePlanner {
 public:
  AggregatePlanner(const Lambda& program, const Encoding& encoding, const PassSelection& passes)
      : inputs_(program, encoding),
        constants_(inputs_.constants.begin(), inputs_.constants.end()),
        proofs_(only_proofs(passes)),
        finish_(split(program.body, true)) {
    if (loops_.empty()) row_count();
  }

  [[nodiscard]] Plan plan() const {
    const Exprs contents = in_order_of_words();
    Exprs finishing = inputs_.constants;
    finishing.insert(finishing.end(), contents.begin(), contents.end());
    const Expr done = variable("t", finish_.type());
    const auto loop = [](LoopStep step) {
      return Step{variable("state", Type::structure({})), std::move(step)};
    };
    const auto task = [&](const Lambda& code) {
      return Step{done, TaskStep{optimize(code, proofs_).body, {code.parameters, code.parameters}}};
    };
    const bool has_totals =
        std::ranges::all_of(targets_,
                            [](const Target& target) { return target.strategy == Strategy::reduce; }) &&
        !words_of(tuple(contents)).type().fields().empty();
    Plan plan{{loop(add_rows(false)), loop(add_rows(true)),
               loop(has_totals ? absorb_totals() : absorb(contents)), task({finishing, finish_})},
              done};
    if (has_totals)
      plan.steps.insert(plan.steps.end(),
                        {loop(scatter_rows(false)), loop(scatter_rows(true)), task(finish_each())});
    return plan;
  }

 private:
  // Gives the code for the end. What may not be evaluated there is run early only if it cannot fail.
  Expr split(const Expr& expr, bool is_certain) {
    if (expr.as<Length>() != nullptr && column_of(expr.as<Length>()->vector)) return row_count();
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

  Expr row_count() {
    const auto count = [](const Expr& b, const Expr&, const Expr&) { return merge(b, integer(1)); };
    if (!row_count_)
      row_count_ =
          keep(*for_each(inputs_.columns[0], merger(ScalarKind::i64, BinaryOp::add), count).as<For>());
    return *row_count_;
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

  [[nodiscard]] Exprs row_inputs(bool is_selected) const {
    return is_selected ? Exprs{inputs_.selection} : inputs_.stored;
  }

  // Merges the current row of `loop`, whose inputs begin with the `row_inputs`, into `into`, a struct like
  // `builders`.
  [[nodiscard]] Expr add_row(const For& loop, bool is_selected, const Expr& into) const {
    Names names;
    const Expr row = names("row", is_selected ? cast(ScalarKind::i64, loop.element(0)) : loop.index());
    std::vector<std::optional<Expr>> elements(inputs_.columns.size());
    Exprs bodies;
    for (const For& part : loops_) {
      ExprMap<Expr> renamed = {{part.builder_parameter(), into[bodies.size()]}};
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
    return names.in(tuple(std::move(bodies)));
  }

  [[nodiscard]] For proved(For loop, const Exprs& more = {}) const {
    Lambda whole{inputs_.all(), result(make(std::move(loop)))};
    whole.parameters.push_back(inputs_.selection);
    whole.parameters.insert(whole.parameters.end(), more.begin(), more.end());
    return *whole_loop(optimize(whole, proofs_).body);
  }

  [[nodiscard]] LoopStep add_rows(bool is_selected) const {
    For loop{row_inputs(is_selected), builders(), {{}, tuple({})}};
    loop.body.parameters = loop_parameters(loop.inputs, loop.builder.type());
    loop.body.body = add_row(loop, is_selected, loop.builder_parameter());
    loop = proved(std::move(loop));
    return {loop, length(loop.inputs[0]), {inputs_.all(), inputs_.all()}, targets_};
  }

  [[nodiscard]] Expr identities() const {
    Exprs all;
    for (const Target& target : targets_) all.push_back(identity_code(target.builder));
    return tuple(std::move(all));
  }

  [[nodiscard]] Expr vector_of_totals(std::string name) const {
    return variable(std::move(name), Type::vector(words_of(tuple(contents_)).type()));
  }

  // All the mergers as one, over words.
  [[nodiscard]] Combiner totals_combiner() const {
    const Type type = tuple(contents_).type();
    const auto combine = [&](const Expr& left, const Expr& right) {
      Names names;
      const Expr earlier = names("earlier", from_words(left, type));
      const Expr later = names("later", from_words(right, type));
      Exprs both;
      for (const Target& target : targets_) {
        const Expr x = names("x", earlier[both.size()]);
        const Expr y = names("y", later[both.size()]);
        both.push_back(combine_code(target.builder, x, y));
      }
      return names.in(words_of(tuple(std::move(both))));
    };
    // One task merges in order, so this is right also for mergers that are not commutative.
    return ops::custom_combiner(words_of(identities()), combine, true);
  }

  // A loop that adds the words that `totals` writes for each row to those at the row's address.
  [[nodiscard]] LoopStep scatter(Exprs inputs, Exprs variables, const Exprs& captures,
                                 const std::function<Expr(const For&)>& totals) const {
    const Expr memory = vector_of_totals("memory");
    inputs.push_back(variable("addresses", Type::vector(ScalarKind::i64)));
    variables.insert(variables.end(), {memory, inputs.back()});
    For loop{inputs, vecmerger(memory, totals_combiner()), {{}, tuple({})}};
    loop.body.parameters = loop_parameters(inputs, loop.builder.type());
    loop.body.body =
        merge(loop.builder_parameter(), tuple({loop.element(inputs.size() - 1) >> 3, totals(loop)}));
    loop = proved(std::move(loop), variables);
    return {loop,
            length(loop.inputs[0]),
            {captures, captures},
            {{*as_builder(loop.builder.type()), Strategy::copies}},
            false};
  }

  [[nodiscard]] LoopStep scatter_rows(bool is_selected) const {
    return scatter(row_inputs(is_selected), {}, inputs_.all(), [&](const For& loop) {
      const auto add = [&](const Expr& fresh) { return add_row(loop, is_selected, fresh); };
      return words_of(result(let("fresh", refresh(builders()), add)));
    });
  }

  [[nodiscard]] LoopStep absorb_totals() const {
    const Expr others = vector_of_totals("others");
    return scatter({others}, {others}, {}, [](const For& loop) { return loop.element(0); });
  }

  [[nodiscard]] Lambda finish_each() const {
    const Expr all = vector_of_totals("totals");
    const auto finish = [&](const Expr& results, const Expr& /*index*/, const Expr& words) {
      Names names;
      const Expr totals = names("totals", from_words(words, tuple(contents_).type()));
      ExprMap<Expr> renamed;
      for (std::size_t i = 0; i < contents_.size(); ++i)
        renamed.emplace(contents_[i], names("partial", totals[i]));
      return names.in(appended(refresh(finish_, std::move(renamed)), results));
    };
    Lambda code{inputs_.constants, result(for_each(all, appender(finish_.type().element()), finish))};
    code.parameters.push_back(all);
    return code;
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
  std::optional<Expr> row_count_;
  Expr finish_;
};

}  // namespace

Plan make_aggregate_plan(const Lambda& program, const Encoding& encoding, const PassSelection& passes) {
  return AggregatePlanner(program, encoding, passes).plan();
}

}  // namespace spotweld::compiler
