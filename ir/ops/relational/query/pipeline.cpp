#include "ir/ops/relational/query/pipeline.h"

#include <algorithm>
#include <span>
#include <utility>

#include "ir/core/traverse.h"

namespace spotweld::ir::ops {
namespace {

using StepKind = PipelineStep::Kind;

// `inner` has the parameters of the loop for each variable of an `each`.
Expr through_steps(std::span<const PipelineStep> steps, Substitution& actual, const Expr& builder,
                   const UnaryFunction& merge_row, const ExprMap<Exprs>& inner) {
  if (steps.empty()) {
    const Expr stand_in = variable("b", builder.type());
    actual.add(stand_in, builder);
    return actual(merge_row(stand_in));
  }
  const PipelineStep& step = steps.front();
  const auto rest = [&](const Expr& b) {
    return through_steps(steps.subspan(1), actual, b, merge_row, inner);
  };
  const Expr value = actual(step.value);
  if (step.kind == StepKind::keep) return if_else(value, rest(builder), builder);
  if (step.kind == StepKind::name) {
    actual.add(*step.variable, value);
    return rest(builder);
  }
  const Exprs& parameters = inner.at(*step.variable);
  actual.add(*step.variable, parameters[2]);
  return make(For{{value}, builder, {parameters, rest(parameters[0])}});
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

Expr Pipeline::loop(const PipelineSteps& steps, const Expr& builder, const UnaryFunction& merge_row) const {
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
    if (step.kind == StepKind::each)
      inner.emplace(*step.variable, loop_parameters({step.value}, builder.type()));
  }
  const Expr body = through_steps(steps, actual, parameters[0], merge_row, inner);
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

Expr Pipeline::run(const Expr& builder, const UnaryFunction& merge_row) const {
  const Expr general = loop(general_, builder, merge_row);
  return assumption_ ? if_else(*assumption_, loop(quick_, builder, merge_row), general) : general;
}

Expr Pipeline::collect(const Expr& value) const {
  return run(appender(value.type()), [&](const Expr& b) { return merge(b, value); });
}

// The pipeline's variables in `value`, or those of their fields that it reads.
Exprs Pipeline::leaves_of(const Expr& value) const {
  ExprSet own = {index_};
  for (const Input& one : inputs_) own.insert(one.element);
  for (const PipelineStep& step : general_) {
    if (step.variable) own.insert(*step.variable);
  }
  Exprs found;
  ExprSet seen;
  for (Exprs waiting = {value}; !waiting.empty();) {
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

PackedRow Pipeline::pack(const Symbols& wanted) const {
  Substitution by_number;
  for (const Input& one : inputs_) {
    if (one.is_resident && !is_flat(one.element.type()))
      by_number.add(one.element, lookup(one.vector, index_));
  }
  Exprs fields;
  ExprSet packed;
  const auto add = [&](const Expr& field) {
    if (packed.insert(field).second) fields.push_back(field);
  };
  std::vector<Binding> values;
  for (const auto& [symbol, value] : values_) {
    if (!wanted.contains(symbol)) continue;
    const Expr later = is_flat(value.type()) ? value : by_number(value);
    const Exprs leaves = leaves_of(later);
    const bool is_late = leaves.empty() || (!is_flat(value.type()) && is_flat(tuple(leaves).type()));
    std::ranges::for_each(is_late ? leaves : Exprs{value}, add);
    values.push_back({symbol, is_late ? later : value});
  }
  const Expr row = tuple(fields);
  const Expr entry = variable("entry", row.type());
  Substitution unpacked;
  for (std::size_t i = 0; i < fields.size(); ++i) unpacked.add(fields[i], entry[i]);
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
