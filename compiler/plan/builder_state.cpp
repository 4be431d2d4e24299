#include "compiler/plan/builder_state.h"

#include "ir/core/build.h"
#include "ir/core/combiner.h"
#include "ir/data/leaves.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

Expr build_shape(const Type& builders, const std::function<Expr(std::size_t)>& make, std::size_t& next) {
  if (!builders.is_structure()) return make(next++);
  Exprs fields;
  for (const Type& field : builders.fields()) fields.push_back(build_shape(field, make, next));
  return tuple(std::move(fields));
}

}  // namespace

Type state_type(const Type& type) {
  if (!holds_builder(type)) return type;
  if (const BuilderType* builder = as_builder(type)) {
    if (builder->kind == BuilderKind::reduce || builder->kind == BuilderKind::indexed)
      return builder->result();
    const Type merged = Type::vector(builder->merged());
    return builder->kind == BuilderKind::partition ? Type::structure({merged, ScalarKind::i64}) : merged;
  }
  std::vector<Type> fields;
  for (const Type& field : type.fields()) fields.push_back(state_type(field));
  return Type::structure(std::move(fields));
}

Expr initial_state(const BuilderType& builder, const Exprs& arguments) {
  if (builder.kind == BuilderKind::reduce) return identity_code(builder);
  if (builder.kind == BuilderKind::indexed) return arguments[0];
  const Expr nothing = input(Vector(Chunk::empty(builder.merged())), Type::vector(builder.merged()));
  return builder.kind == BuilderKind::partition ? tuple({nothing, arguments[0]}) : nothing;
}

Expr for_each_builder(const Type& builders, const std::function<Expr(std::size_t)>& make) {
  std::size_t next = 0;
  return build_shape(builders, make, next);
}

Exprs builder_parts(const Type& builders, const Expr& value) {
  if (!builders.is_structure()) return {value};
  const auto* written = value.as<MakeStruct>();
  Exprs parts;
  for (std::size_t i = 0; i < builders.fields().size(); ++i) {
    for (Expr& part :
         builder_parts(builders.fields()[i], written != nullptr ? written->values[i] : value[i])) {
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

}  // namespace spotweld::compiler
