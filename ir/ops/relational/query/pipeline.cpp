#include "ir/ops/relational/query/pipeline.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "ir/core/traverse.h"
#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops {
namespace {

using StepKind = PipelineStep::Kind;

constexpr double kLeastRowsToStage = 1 << 14;
constexpr double kMostShareToStage = 0.3;

// An `iterate` takes no lanes. Its `state` is {builder, position}.
Expr short_loop(const Expr& vector, const Expr& builder, const Expr& state, const UnaryFunction& body) {
  const Expr next = state[1] + 1;
  const Expr step = tuple({tuple({body(state[0]), next}), next < length(vector)});
  return make(Iterate{tuple({builder, integer(0)}), {{state}, step}})[0];
}

using Finish = std::function<Expr(Substitution&, const Expr& builder)>;

// `inner` has the parameters of the loop for each variable of an `each`.
Expr through_steps(std::span<const PipelineStep> steps, Substitution& actual, const Expr& builder,
                   const Finish& finish, const ExprMap<Exprs>& inner) {
  if (steps.empty()) return finish(actual, builder);
  const PipelineStep& step = steps.front();
  const auto rest = [&](const Expr& b) { return through_steps(steps.subspan(1), actual, b, finish, inner); };
  const Expr value = actual(step.value);
  if (step.kind == StepKind::keep) return if_else(value, rest(builder), builder);
  if (step.kind == StepKind::name) {
    actual.add(*step.variable, value);
    return rest(builder);
  }
  const Exprs& parameters = inner.at(*step.variable);
  std::optional<Expr> with_zero;
  if (step.guard) {
    Substitution once = actual;
    once.add(*step.guard, literal(false));
    once.add(*step.variable, zero_of(step.variable->type()));
    with_zero = through_steps(steps.subspan(1), once, builder, finish, inner);
  }
  const Expr has_elements = step.guard ? actual(*step.guard) : literal(true);
  if (step.guard) actual.add(*step.guard, literal(true));
  actual.add(*step.variable, step.is_short ? lookup(value, parameters[0][1]) : parameters[2]);
  const Expr looped = step.is_short ? short_loop(value, builder, parameters[0], rest)
                                    : make(For{{value}, builder, {parameters, rest(parameters[0])}});
  return with_zero ? if_else(has_elements, looped, *with_zero) : looped;
}

// Whether it is little more than arithmetic on values at hand, which idle lanes hardly slow.
bool is_light_work(const Exprs& values) {
  constexpr std::size_t kMostLightNodes = 64;
  ExprSet seen;
  for (Exprs waiting = values; !waiting.empty();) {
    const Expr node = waiting.back();
    waiting.pop_back();
    if (!seen.insert(node).second) continue;
    const bool reaches_far =
        node.as<Lookup>() != nullptr || node.as<Find>() != nullptr || traits(node).has_loop;
    if (reaches_far || seen.size() > kMostLightNodes) return false;
    for_each_child(node, [&](const Expr& child) { waiting.push_back(child); });
  }
  return true;
}

}  // namespace

Expr Pipeline::add_input(const Expr& vector, bool is_resident) {
  inputs_.push_back({vector, variable("x", vector.type().element()), is_resident});
  return inputs_.back().element;
}

void Pipeline::define(const std::vector<Binding>& values) {
  values_.insert(values_.end(), values.begin(), values.end());
}

void Pipeline::add_steps(const PipelineSteps& steps) {
  general_.insert(general_.end(), steps.begin(), steps.end());
  quick_.insert(quick_.end(), steps.begin(), steps.end());
}

void Pipeline::add_steps(const PipelineSteps& general, const PipelineSteps& quick, const Expr& assumption) {
  general_.insert(general_.end(), general.begin(), general.end());
  quick_.insert(quick_.end(), quick.begin(), quick.end());
  assumption_ = assumption_ ? *assumption_ & assumption : assumption;
}

Expr Pipeline::loop(std::span<const PipelineStep> steps, const Sink& sink) const {
  const Expr& builder = sink.builder;
  Substitution actual;
  Exprs parameters = {variable("b", builder.type()), clone_variable(index_)};
  actual.add(index_, parameters[1]);
  Exprs elements;
  for (const Input& one : inputs_)
    actual.add(one.element, elements.emplace_back(clone_variable(one.element)));
  // A vector that is older than a loop's parameters would be taken out of that loop, and from under its
  // guard.
  ExprMap<Exprs> inner;
  for (const PipelineStep& step : steps) {
    if (step.kind != StepKind::each) continue;
    const Expr state = variable("state", Type::structure({builder.type(), ScalarKind::i64}));
    inner.emplace(*step.variable,
                  step.is_short ? Exprs{state} : loop_parameters({step.value}, builder.type()));
  }
  const auto finish = [&](Substitution& of_row, const Expr& b) {
    of_row.add(sink.stand_in, b);
    return of_row(sink.body);
  };
  const Expr body = through_steps(steps, actual, parameters[0], finish, inner);
  const Symbols read = variables_in({body});
  Exprs vectors;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (count_ && !read.contains(elements[i])) continue;
    vectors.push_back(inputs_[i].vector);
    parameters.push_back(elements[i]);
  }
  if (vectors.empty()) {
    vectors.push_back(range(*count_));
    parameters.push_back(clone_variable(index_));
  }
  return result(make(For{std::move(vectors), builder, {std::move(parameters), body}}));
}

Expr Pipeline::staged_loops(const PipelineSteps& steps, const Sink& sink) const {
  double share = 1;
  std::size_t cut = 0;
  while (cut < steps.size() && share > kMostShareToStage) share *= steps[cut++].share;
  if (share > kMostShareToStage || expected_rows_ < kLeastRowsToStage) return loop(steps, sink);
  Exprs later;
  for (const PipelineStep& step : std::span(steps).subspan(cut)) later.push_back(step.value);
  later.push_back(sink.body);
  const BuilderType* builder = as_builder(sink.builder.type());
  const bool only_totals_or_appends = builder != nullptr && !builder->is_keyed() && is_flat(builder->value);
  if (only_totals_or_appends && is_light_work(later)) return loop(steps, sink);

  later = by_number(true)(later);
  const Exprs carried = leaves_of(later, std::span(steps).first(cut));
  const Expr row = tuple(carried);
  const Expr rows = appender(row.type());
  const Expr stand_in = variable("b", rows.type());
  const Expr kept = loop(std::span(steps).first(cut), {rows, stand_in, merge(stand_in, row)});
  Pipeline next;
  next.expect_rows(expected_rows_ * share);
  // Through a view, so that the two loops are not fused again.
  const Expr entry =
      next.add_input(slice(kept, integer(0), integer(std::numeric_limits<std::int64_t>::max())));
  Substitution unpacked;
  for (std::size_t i = 0; i < carried.size(); ++i) unpacked.add(carried[i], entry[i]);
  PipelineSteps rest(steps.begin() + static_cast<std::ptrdiff_t>(cut), steps.end());
  for (std::size_t i = 0; i < rest.size(); ++i) rest[i].value = unpacked(later[i]);
  return next.staged_loops(rest, {sink.builder, sink.stand_in, unpacked(later.back())});
}

Expr Pipeline::run(const Expr& builder, const UnaryFunction& merge_row) const {
  const Expr stand_in = variable("b", builder.type());
  const Sink sink{builder, stand_in, merge_row(stand_in)};
  if (!assumption_) return staged_loops(general_, sink);
  return if_else(*assumption_, staged_loops(quick_, sink), loop(general_, sink));
}

Expr Pipeline::collect(const Expr& value) const {
  return run(appender(value.type()), [&](const Expr& b) { return merge(b, value); });
}

// The pipeline's variables in `values`, or those of their fields that are read.
Exprs Pipeline::leaves_of(const Exprs& values, std::span<const PipelineStep> steps) const {
  ExprSet own = {index_};
  for (const Input& one : inputs_) own.insert(one.element);
  for (const PipelineStep& step : steps) {
    if (step.variable) own.insert(*step.variable);
  }
  Exprs found;
  ExprSet seen;
  for (Exprs waiting = values; !waiting.empty();) {
    const Expr node = waiting.back();
    waiting.pop_back();
    if (!seen.insert(node).second) continue;
    const auto* part = node.as<GetField>();
    if (own.contains(part != nullptr ? part->structure : node)) {
      found.push_back(node);
    } else {
      for_each_child(node, [&](const Expr& child) { waiting.push_back(child); });
    }
  }
  return found;
}

// Reads the resident inputs by the row's number.
Substitution Pipeline::by_number(bool takes_flat) const {
  Substitution looked_up;
  for (const Input& one : inputs_) {
    if (one.is_resident && (takes_flat || !is_flat(one.element.type())))
      looked_up.add(one.element, lookup(one.vector, index_));
  }
  return looked_up;
}

PackedRow Pipeline::pack(const Symbols& wanted) const {
  std::vector<Binding> own = values_;
  std::erase_if(own, [&](const Binding& one) { return !wanted.contains(one.variable); });
  return pack(own);
}

PackedRow Pipeline::pack(const std::vector<Binding>& given) const {
  Substitution looked_up = by_number(false);
  Exprs fields;
  ExprMap<std::size_t> places;
  // Several nodes may read one field of a variable.
  std::map<std::pair<const void*, std::size_t>, std::size_t> parts;
  const auto add = [&](const Expr& field) {
    std::size_t place = fields.size();
    if (const auto* part = field.as<GetField>())
      place = parts.try_emplace({&part->structure.data(), part->index}, place).first->second;
    if (places.try_emplace(field, place).first->second == fields.size()) fields.push_back(field);
  };
  std::vector<Binding> values;
  for (const auto& [symbol, value] : given) {
    const Expr later = is_flat(value.type()) ? value : looked_up(value);
    const Exprs leaves = leaves_of({later}, general_);
    const bool is_late = leaves.empty() || (!is_flat(value.type()) && is_flat(tuple(leaves).type()));
    std::ranges::for_each(is_late ? leaves : Exprs{value}, add);
    values.push_back({symbol, is_late ? later : value});
  }
  const Expr row = tuple(fields);
  const Expr entry = variable("entry", row.type());
  Substitution unpacked;
  for (const auto& [field, place] : places) unpacked.add(field, entry[place]);
  for (Binding& binding : values) binding.value = unpacked(binding.value);
  return {row, entry, std::move(values)};
}

Pipeline Pipeline::indexable(const Symbols& wanted, Names& names) const {
  if (is_indexable()) return *this;
  PackedRow packed = pack(wanted);
  const Expr rows = names("rows", collect(packed.row));
  Pipeline stored(length(rows));
  stored.inputs_.push_back({rows, packed.entry, false});
  stored.values_ = std::move(packed.values);
  return stored;
}

Substitution Pipeline::row_at(const Expr& position) const {
  Substitution there;
  there.add(index_, position);
  for (const Input& one : inputs_) there.add(one.element, lookup(one.vector, position));
  return there;
}

Expr Pipeline::at(const Expr& value, const Expr& position) const { return row_at(position)(value); }

void Pipeline::define_in(Pipeline& other, const Symbols& wanted, const Expr& position) const {
  Substitution there = row_at(position);
  for (const auto& [symbol, value] : values_) {
    if (wanted.contains(symbol)) other.define(symbol, there(value));
  }
}

}  // namespace spotweld::ir::ops
