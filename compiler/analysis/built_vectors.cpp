#include "compiler/analysis/built_vectors.h"

#include <algorithm>

#include "ir/core/build.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

bool continues_new_appender(const Expr& builder) {
  if (const auto* loop = builder.as<For>()) return continues_new_appender(loop->builder);
  if (const auto* merged = builder.as<Merge>()) return continues_new_appender(merged->builder);
  if (const auto* block = builder.as<Let>()) return continues_new_appender(block->body);
  return builder.as<NewBuilder>() != nullptr && as_builder(builder.type())->kind == BuilderKind::append;
}

}  // namespace

bool builds_vector(const Expr& value) {
  if (!traits(value).has_loop || is_flat(value.type())) return false;
  if (const auto* block = value.as<Let>()) return builds_vector(block->body);
  if (const auto* choice = value.as<If>())
    return builds_vector(choice->on_true.body) || builds_vector(choice->on_false.body);
  if (const auto* written = value.as<MakeStruct>())
    return std::ranges::any_of(written->values, builds_vector);
  return value.as<Result>() != nullptr && continues_new_appender(value.as<Result>()->builder);
}

Expr continued_from(const Expr& builder, const Expr& start) {
  if (const auto* loop = builder.as<For>())
    return make(For{loop->inputs, continued_from(loop->builder, start), loop->body});
  if (const auto* merged = builder.as<Merge>())
    return merge(continued_from(merged->builder, start), merged->value);
  const auto* block = builder.as<Let>();
  return block != nullptr ? let(block->bindings, continued_from(block->body, start)) : start;
}

}  // namespace spotweld::compiler
