#include "ir/core/combiner.h"

#include <fmt/format.h>

#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::ir {
namespace {

void check_custom(std::string_view builder, const CustomCombiner& custom, const Type& type) {
  const auto refuse = [&](const std::string& fault) { type_error(builder, "the combiner " + fault); };
  const Exprs& parameters = custom.function.parameters;
  if (parameters.size() != 2 || parameters[0].type() != type || parameters[1].type() != type)
    refuse("must take two values of type " + type.to_string());
  std::vector<Lambda> parts = {Lambda{{}, custom.identity}, custom.function};
  for (const Lambda& part : parts) {
    if (part.body.type() != type) {
      refuse(fmt::format("{} {}, but must give {}", part.parameters.empty() ? "starts from" : "gives",
                         part.body.type().to_string(), type.to_string()));
    }
  }
  if (custom.finish && !custom.enter) parts.push_back(*custom.finish);
  for (const Lambda& part : parts) {
    if (!free_variables(part).empty() || contains<Input>(part.body))
      refuse("may read only its parameters and constants");
    bool allocates = false;
    for_each_node(part.body, [&](const Expr& node) { allocates |= !is_flat(node.type()); });
    if (allocates || traits(part.body).may_fail || traits(part.body).has_loop)
      refuse("must have no loop, no vector, and nothing that can fail, such as an integer division");
  }
}

// A value of `type` with what `leaf` makes of each scalar's type, and of that scalar in each of `operands`.
Expr scalar_by_scalar(const Type& type, const Exprs& operands,
                      const std::function<Expr(ScalarKind, const Exprs&)>& leaf) {
  if (type.is_scalar()) return leaf(type.scalar(), operands);
  const Type stored = stored_type(type);
  Exprs fields;
  for (const Type& field : stored.fields()) {
    Exprs parts;
    for (const Expr& operand : operands) parts.push_back(as_stored(operand)[fields.size()]);
    fields.push_back(scalar_by_scalar(field, parts, leaf));
  }
  return as(type, tuple(std::move(fields)));
}

}  // namespace

Combiner::Combiner(CustomCombiner function)
    : custom(std::make_shared<const CustomCombiner>(std::move(function))) {}

bool Combiner::is_commutative() const { return custom == nullptr || custom->is_commutative; }

Combiner Combiner::unfinished() const {
  if (custom == nullptr || !custom->finish) return *this;
  CustomCombiner bare = *custom;
  bare.finish.reset();
  return Combiner(std::move(bare));
}

bool Combiner::operator==(const Combiner& other) const {
  if (custom == other.custom) return op == other.op;
  return custom != nullptr && other.custom != nullptr && is_commutative() == other.is_commutative() &&
         custom->finish.has_value() == other.custom->finish.has_value() &&
         (!custom->finish ||
          (custom->name == other.custom->name &&
           (!custom->name.empty() || equivalent(*custom->finish, *other.custom->finish)))) &&
         equivalent(custom->identity, other.custom->identity) &&
         equivalent(custom->function, other.custom->function);
}

void check_combiner(std::string_view builder, const Combiner& combiner, const Type& type) {
  if (const CustomCombiner* custom = combiner.custom.get())
    return check_custom(builder, *custom, custom->enter ? custom->enter->body.type() : type);
  for (const Type& leaf : leaves(type)) {
    const bool has_meaning = holds(type, Type::Kind::nullable) || holds(type, Type::Kind::logical);
    if (is_combiner(combiner.op) && accepts(combiner.op, leaf.scalar()) && !has_meaning) continue;
    type_error(builder, fmt::format("cannot combine {} with {}", (has_meaning ? type : leaf).to_string(),
                                    name_of(combiner.op)));
  }
}

Type accumulator_type(const BuilderType& builder) {
  return builder.combiner.custom != nullptr ? builder.combiner.custom->identity.type() : builder.value;
}

Expr identity_code(const BuilderType& builder) {
  const Combiner& combiner = builder.combiner;
  if (combiner.custom != nullptr) return refresh(combiner.custom->identity);
  return scalar_by_scalar(
      builder.value, {}, [&](ScalarKind kind, const Exprs&) { return literal(identity(combiner.op, kind)); });
}

Expr combine_code(const BuilderType& builder, const Expr& left, const Expr& right) {
  const Combiner& combiner = builder.combiner;
  if (combiner.custom != nullptr) {
    const auto& [parameters, body] = combiner.custom->function;
    return refresh(body, {{parameters[0], left}, {parameters[1], right}});
  }
  return scalar_by_scalar(builder.value, {left, right},
                          [&](ScalarKind, const Exprs& two) { return binary(combiner.op, two[0], two[1]); });
}

}  // namespace spotweld::ir
