#include "compiler/passes/unroll_loops.h"

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/sizes.h"
#include "ir/core/arrays.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

constexpr int kHeaviestUnrolled = 192;

Expr unrolled(const Expr& expr) {
  const auto* loop = expr.as<For>();
  if (loop == nullptr || loop->inputs.size() > 1 || !counts_from_zero(loop->inputs[0])) return expr;
  const Expr& end = loop->inputs[0].as<Range>()->end;
  if (!is_short(end) || traits(loop->body.body).has_loop) return expr;
  const auto count = end.as<Literal>()->value.as<std::int64_t>();
  if (count < 1 || count * weight(*loop) > kHeaviestUnrolled) return expr;
  Names names;
  Expr builder = loop->builder;
  for (std::int64_t i = 0; i < count; ++i) {
    builder = refresh(loop->body.body, {{loop->builder_parameter(), names("b", builder)},
                                        {loop->index(), integer(i)},
                                        {loop->element(0), integer(i)}});
  }
  return names.in(builder);
}

Expr unroll_within(const Expr& expr, bool is_in_loop) {
  if (!traits(expr).has_loop) return expr;
  const Expr inner = map_parts(
      expr, [&](const Expr& operand) { return unroll_within(operand, is_in_loop); },
      [&](const Lambda& lambda) {
        return Lambda{lambda.parameters, unroll_within(lambda.body, is_in_loop || expr.as<For>() != nullptr)};
      });
  return is_in_loop ? unrolled(inner) : inner;
}

}  // namespace

Expr unroll_loops(const Expr& program) { return unroll_within(program, false); }

}  // namespace spotweld::compiler
