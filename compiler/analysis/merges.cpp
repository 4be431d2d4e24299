#include "compiler/analysis/merges.h"

#include <algorithm>

#include "compiler/analysis/requirements.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;
using Counts = std::vector<Merges>;

Merges none() { return {0, 0, integer(0), std::nullopt}; }
int saturate(int count) { return std::min(count, Merges::kMany); }

std::optional<Expr> combine(BinaryOp op, const std::optional<Expr>& left, const std::optional<Expr>& right) {
  if (!left || !right) return std::nullopt;
  const auto first = literal_value(*left);
  const auto second = literal_value(*right);
  // In floats, so that a count too large for any memory saturates instead of wrapping.
  if (first && second)
    return cast(ScalarKind::i64,
                literal(apply(op, convert(*first, ScalarKind::f64), convert(*second, ScalarKind::f64))));
  if (first == identity(op, ScalarKind::i64)) return right;
  if (second == identity(op, ScalarKind::i64)) return left;
  return cast(ScalarKind::i64, binary(op, cast(ScalarKind::f64, *left), cast(ScalarKind::f64, *right)));
}

Merges then(const Merges& first, const Merges& second) {
  return {saturate(first.most + second.most), saturate(first.sites + second.sites),
          combine(BinaryOp::add, first.count, second.count), first.site ? first.site : second.site};
}

Merges either(const Merges& first, const Merges& second) {
  const bool agree = first.count && second.count && equivalent(*first.count, *second.count);
  return {std::max(first.most, second.most), saturate(first.sites + second.sites),
          agree ? first.count : std::nullopt, first.site ? first.site : second.site};
}

Merges repeated(const Merges& body, const std::optional<Expr>& times) {
  if (body.most == 0) return none();
  return {Merges::kMany, body.sites, combine(BinaryOp::multiply, times, body.count), body.site};
}

/// Follows builders from a loop's parameter to what its body gives.
class MergeCounter {
 public:
  explicit MergeCounter(const For& loop) {
    for (const Expr& variable : free_variables(loop.body)) outside_.insert(variable);
  }

  Counts visit(const Lambda& lambda) {
    counts_[lambda.parameters[0]] = Counts(builders_in(lambda.parameters[0].type()).size(), none());
    return visit(lambda.body);
  }

 private:
  Counts visit(const Expr& expr) {
    if (!holds_builder(expr.type())) return {};
    if (const auto* let = expr.as<Let>()) {
      for (const auto& [variable, value] : let->bindings) {
        if (holds_builder(value.type())) counts_[variable] = visit(value);
      }
      return visit(let->body);
    }
    if (const auto* merge = expr.as<Merge>())
      return {then(visit(merge->builder)[0], {1, 1, integer(1), expr})};
    if (const auto* get = expr.as<GetField>()) {
      return builders_of_field(visit(get->structure), get->structure.type(), get->index);
    }
    if (const auto* branch = expr.as<If>()) {
      Counts counts = visit(branch->on_true.body);
      std::ranges::transform(counts, visit(branch->on_false.body), counts.begin(), either);
      return counts;
    }
    if (const auto* loop = expr.as<For>())
      return visit_repeated(loop->builder, loop->body, steady_length(*loop));
    if (const auto* loop = expr.as<Iterate>()) return visit_repeated(loop->initial, loop->step, std::nullopt);
    if (const auto* structure = expr.as<MakeStruct>()) {
      Counts counts;
      for (const Expr& value : structure->values) std::ranges::copy(visit(value), std::back_inserter(counts));
      return counts;
    }
    const auto known = counts_.find(expr);
    return known != counts_.end() ? known->second : Counts(builders_in(expr.type()).size(), none());
  }

  Counts visit_repeated(const Expr& initial, const Lambda& body, const std::optional<Expr>& times) {
    Counts counts = visit(initial);
    const Counts each = visit(body);
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = then(counts[i], repeated(each[i], times));
    return counts;
  }

  // The length of an inner loop, if it can be worked out before the outer one starts.
  [[nodiscard]] std::optional<Expr> steady_length(const For& inner) const {
    for (const Expr& input : inner.inputs) {
      const Expr count = input_length(input);
      if (traits(count).may_fail || traits(count).has_loop) continue;
      if (reads_only(count, outside_)) return refresh(count);
    }
    return std::nullopt;
  }

  ExprSet outside_;
  ExprMap<Counts> counts_;
};

bool is_new(const Expr& builder) {
  const auto* structure = builder.as<MakeStruct>();
  return structure != nullptr ? std::ranges::all_of(structure->values, is_new)
                              : builder.as<NewBuilder>() != nullptr;
}

}  // namespace

bool Merges::is_once() const {
  return most == 1 && count && literal_value(*count) == Scalar::of(std::int64_t{1});
}

Counts count_merges(const For& loop) { return MergeCounter(loop).visit(loop.body); }

std::optional<Expr> inner_work(const For& loop) {
  if (!traits(loop.body.body).has_loop) return std::nullopt;
  const Exprs captured = free_variables(loop.body);
  const ExprSet outside(captured.begin(), captured.end());
  bool is_known = true;
  const Rewrite work_of = [&](const Expr& code) {
    Expr work = literal(0.0);
    for_each_child(code, [&](const Expr& child) {
      if (is_known && traits(child).has_loop) work = work + work_of(child);
    });
    const For* inner = code.as<For>();
    if (!own_traits(code.data().node).has_loop) return work;
    const Range* range = inner != nullptr ? inner->inputs[0].as<Range>() : nullptr;
    is_known &= range != nullptr && literal_value(range->start) == Scalar{} && is_atom(range->end) &&
                literal_value(range->stride) == Scalar::of(std::int64_t{1}) &&
                reads_only(range->end, outside);
    return is_known ? cast(ScalarKind::f64, max(range->end, 0)) * (work + literal(1.0)) : work;
  };
  const Expr work = work_of(loop.body.body);
  return is_known ? std::optional(work) : std::nullopt;
}

const For* whole_loop(const Expr& expr) {
  const auto* finished = expr.as<Result>();
  const For* loop = finished == nullptr ? nullptr : finished->builder.as<For>();
  return loop != nullptr && is_new(loop->builder) ? loop : nullptr;
}

const For* appending_loop(const Expr& expr) {
  const For* loop = whole_loop(expr);
  const BuilderType* builder = loop == nullptr ? nullptr : as_builder(loop->builder.type());
  return builder != nullptr && builder->kind == BuilderKind::append ? loop : nullptr;
}

}  // namespace spotweld::compiler
