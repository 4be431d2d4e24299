#include "compiler/passes/remove_unused_fields.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/demand.h"
#include "compiler/analysis/merges.h"
#include "compiler/passes/retype.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

Expr nothing() { return tuple({}); }
// A loop needs a builder, even if it is there only for its checks.
Expr idle_builder() { return merger(nothing().type(), BinaryOp::add); }

Type read_fields(const Type& type, const Demand& demand) {
  if (!demand.is_read()) return nothing().type();
  if (!type.is_structure()) return type;
  std::vector<Type> fields;
  for (const Type& field : type.fields()) fields.push_back(read_fields(field, demand[fields.size()]));
  return Type::structure(std::move(fields));
}

// `value` as a type that `read_fields` gave.
Expr keep_fields(const Expr& value, const Type& type) {
  if (value.type() == type) return value;
  return let("t", value, [&](const Expr& whole) {
    Exprs fields;
    for (const Type& field : type.fields()) fields.push_back(keep_fields(whole[fields.size()], field));
    return tuple(std::move(fields));
  });
}

Demand on_values(BuilderKind kind, const Demand& on_result) {
  if (kind == BuilderKind::reduce) return on_result;
  if (kind == BuilderKind::hashed) return on_result[0][1];
  return kind == BuilderKind::partition ? on_result[0][0] : on_result[0];
}

// New builders for no more than is read of their results, with `{}` for those that are not read at all.
Expr narrow(const Expr& builders, const Demand& demand) {
  if (const auto* several = builders.as<MakeStruct>()) {
    Exprs fields;
    for (const Expr& field : several->values) fields.push_back(narrow(field, demand[fields.size()]));
    return tuple(std::move(fields));
  }
  if (!demand.is_read() && !traits(builders).has_check) return nothing();
  BuilderType builder = *as_builder(builders.type());
  const Demand values = on_values(builder.kind, demand);
  if (builder.kind == BuilderKind::indexed || (builder.combiner.custom && values.is_read())) return builders;
  if (builder.combiner.custom) builder.combiner = BinaryOp::add;
  builder.value = read_fields(builder.value, values);
  return make(NewBuilder{builder_type(std::move(builder)), builders.as<NewBuilder>()->arguments});
}

// The builders of a struct in which some have become `{}`. One that is left alone leaves its struct.
Expr pack(const Expr& value) {
  if (is_builders(value.type())) return value;
  if (const auto* block = value.as<Let>()) return let(block->bindings, pack(block->body));
  if (const auto* branch = value.as<If>())
    return if_else(branch->condition, pack(branch->on_true.body), pack(branch->on_false.body));
  Names names;
  const auto* written = value.as<MakeStruct>();
  const Expr whole = written != nullptr ? value : names("b", value);
  Exprs kept;
  for (std::size_t i = 0; i < value.type().fields().size(); ++i) {
    const Expr part = written != nullptr ? written->values[i] : whole[i];
    if (holds_builder(part.type())) {
      kept.push_back(pack(part));
    } else if (traits(part).has_check) {
      names("checked", part);
    }
  }
  return names.in(kept.size() == 1 ? kept[0] : tuple(std::move(kept)));
}

// Puts packed builders, or their results, back in their places in `shape`.
Expr unpack(const Expr& packed, const Type& shape) {
  if (is_builders(shape)) return packed;
  const bool is_alone = std::ranges::count_if(shape.fields(), holds_builder) == 1;
  Exprs fields;
  std::size_t next = 0;
  for (const Type& field : shape.fields())
    fields.push_back(unpack(is_alone || !holds_builder(field) ? packed : packed[next++], field));
  return tuple(std::move(fields));
}

// A loop over the builders that are left, or over an idle one if none is. `finish` is applied to it.
Expr packed_loop(For loop, const UnaryFunction& finish) {
  const Type shape = loop.builder.type();
  if (is_builders(shape)) return finish(make(std::move(loop)));
  const bool is_idle = !holds_builder(shape);
  Names before;
  if (is_idle) before("checked", loop.builder);
  loop.builder = is_idle ? idle_builder() : pack(loop.builder);
  const Expr packed = variable("b", loop.builder.type());
  const Expr body =
      is_idle ? let("checked", loop.body.body, [&](const Expr&) { return packed; }) : pack(loop.body.body);
  loop.body.body = let({{std::exchange(loop.body.parameters[0], packed), unpack(packed, shape)}}, body);
  const Expr whole = make(std::move(loop));
  return before.in(unpack(before("results", is_idle ? result(whole) : finish(whole)), shape));
}

class FieldRemover {
 public:
  Expr rewrite(const Expr& program) {
    for (const auto& [finished, demand] : demand_on_results(program)) {
      const Expr& builder = whole_loop(finished)->builder;
      if (builder.type() == idle_builder().type()) continue;
      if (const Expr narrowed = narrow(builder, demand); narrowed.type() != builder.type())
        narrowed_.emplace(finished, narrowed);
    }
    return narrowed_.empty() ? program : retyper_.rewrite(program);
  }

 private:
  std::optional<Expr> replace(const Expr& expr) {
    if (const auto narrowed = narrowed_.find(expr); narrowed != narrowed_.end())
      return packed_loop(retyper_.rewrite_loop(*whole_loop(expr), retyper_.rewrite(narrowed->second)),
                         result);
    if (const auto* loop = expr.as<For>())
      return packed_loop(retyper_.rewrite_loop(*loop, retyper_.rewrite(loop->builder)), std::identity());
    const auto* merged = expr.as<Merge>();
    if (merged == nullptr) return std::nullopt;
    const Expr builder = retyper_.rewrite(merged->builder);
    const Expr value = retyper_.rewrite(merged->value);
    if (const BuilderType* kept = as_builder(builder.type()))
      return merge(builder, keep_fields(value, kept->merged()));
    return let("checked", value, [&](const Expr&) { return builder; });
  }

  ExprMap<Expr> narrowed_;  ///< For the result of a loop, the builders that it will start from.
  Retyper retyper_{[this](const Expr& expr) { return replace(expr); }};
};

}  // namespace

Expr remove_unused_fields(const Expr& program) { return FieldRemover().rewrite(program); }

}  // namespace spotweld::compiler
