#include "compiler/lowering/erase_labels.h"

#include <algorithm>

#include "compiler/lowering/groups.h"
#include "ir/core/build.h"
#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/data/value.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/time/intervals.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

Expr without_labels(const Expr& code);

// `key`, which had `type`, as `canonical_key` has it. `is_valid` says that it is under none itself.
Expr canonical(const Expr& key, const Type& type, const std::optional<Expr>& is_valid = std::nullopt) {
  if (!is_valid && !has_loose_keys(type)) return key;
  if (type.is(LogicalKind::f16)) return canonical(ops::canonical_half(key), stored_type(type), is_valid);
  if (type.is(LogicalKind::interval)) {
    const Expr normal = let("key", key, [&](const Expr& named) {
      return without_labels(ops::canonical_interval(as(type, named)));
    });
    return canonical(normal, stored_type(type), is_valid);
  }
  if (form_of(type) == Form::scalars) return if_else(*is_valid, key, constant(key.type(), 0));
  const std::vector<Type> children = child_types(type);
  Names names;
  const Expr whole = names("key", key);
  if (form_of(type) == Form::vectors) {
    const Expr kept =
        is_valid ? slice(whole, integer(0), if_else(*is_valid, length(whole), integer(0))) : whole;
    if (!has_loose_keys(type)) return names.in(kept);
    return names.in(ops::map(kept, [&](const Expr& element) { return canonical(element, children[0]); }));
  }
  std::optional<Expr> inner = is_valid;
  if (type.is_nullable()) inner = names("is_valid", is_valid ? *is_valid & whole[kIsValid] : whole[kIsValid]);
  Exprs fields;
  for (const Type& field : children) fields.push_back(canonical(whole[fields.size()], field, inner));
  return names.in(tuple(std::move(fields)));
}

// A copy of a combiner's `enter` or `finish`, applied to `operand`.
Expr applied(const Lambda& function, const Expr& operand) {
  return let("x", operand, [&](const Expr& x) {
    const Expr& parameter = function.parameters[0];
    const Expr labelled = clone_variable(parameter);
    return without_labels(
        let({{labelled, as(parameter.type(), x)}}, refresh(function.body, {{parameter, labelled}})));
  });
}

// A scanner finishes each running total as it stores it, so that its wide accumulators never reach memory.
bool finishes_itself(BuilderKind kind, const CustomCombiner& custom) {
  return kind == BuilderKind::scan && custom.finish && !traits(custom.finish->body).may_fail &&
         !traits(custom.finish->body).has_loop;
}

Expr finished(const Expr& result, const BuilderType& builder, Machine machine) {
  if (builder.kind == BuilderKind::group) return group_pairs(result, machine);
  const Combiner combiner = ops::with_true_identity(builder);
  if (combiner.custom == nullptr || !combiner.custom->finish ||
      finishes_itself(builder.kind, *combiner.custom))
    return result;
  const auto finish = [&](const Expr& accumulator) { return applied(*combiner.custom->finish, accumulator); };
  if (builder.kind == BuilderKind::reduce) return finish(result);
  if (builder.kind != BuilderKind::hashed) return ops::map(result, finish);
  return let("totals", result, [&](const Expr& totals) {
    return with_values(totals,
                       ops::map(entries(totals), [&](const Expr& entry) { return finish(entry[1]); }));
  });
}

// `results` of what were `builders`, with each groupmerger's pairs grouped and each accumulator finished.
Expr finished(const Expr& results, const Type& builders, Machine machine) {
  if (!builders.is_structure()) return finished(results, *as_builder(builders), machine);
  const Expr named = variable("results", results.type());
  Exprs fields;
  bool is_changed = false;
  for (const Type& field : builders.fields()) {
    const Expr part = named[fields.size()];
    is_changed |= !fields.emplace_back(finished(part, field, machine)).is(part);
  }
  return is_changed ? let({{named, results}}, tuple(std::move(fields))) : results;
}

// What a builder combines in place of `value`, or `value` itself.
Expr entered(const Expr& value, const Combiner& combiner) {
  return combiner.custom != nullptr && combiner.custom->enter ? applied(*combiner.custom->enter, value)
                                                              : value;
}

class Eraser {
 public:
  explicit Eraser(Machine machine = Machine::cpu) : machine_(machine) {}

  Lambda erase(Lambda lambda) {
    for (Expr& parameter : lambda.parameters) parameter = rebind(parameter);
    lambda.body = erase(lambda.body);
    return lambda;
  }

  Expr erase(const Expr& expr) {
    return std::visit([&](const auto& node) { return erase(expr, node); }, expr.data().node);
  }

 private:
  Type erase(const Type& type) {
    if (!holds_builder(type)) return erased(type);
    if (const BuilderType* builder = as_builder(type)) return builder_type(erase(*builder));
    std::vector<Type> fields = type.fields();
    for (Type& field : fields) field = erase(field);
    return Type::structure(std::move(fields));
  }

  static BuilderType erase(const BuilderType& builder) {
    if (builder.kind == BuilderKind::group) return {BuilderKind::append, erased(builder.merged())};
    BuilderType plain{builder.kind, builder.value, ops::with_true_identity(builder), erased(builder.key)};
    plain.value = erased(accumulator_type(plain));
    if (const std::shared_ptr<const CustomCombiner> custom = plain.combiner.custom) {
      CustomCombiner bare{Eraser().erase(custom->identity), Eraser().erase(custom->function),
                          custom->is_commutative,
                          plain.value == builder.value && !custom->finish ? custom->name : ""};
      if (finishes_itself(builder.kind, *custom)) bare.finish = Eraser().erase(*custom->finish);
      plain.combiner = Combiner(std::move(bare));
    }
    return plain;
  }

  Expr rebind(const Expr& old) {
    const Type type = erase(old.type());
    if (type == old.type() && !holds_builder(type)) return old;
    return variables_.emplace(old, variable(old.as<Variable>()->name, type)).first->second;
  }

  Exprs erase(Exprs exprs) {
    for (Expr& expr : exprs) expr = erase(expr);
    return exprs;
  }

  Expr erase(const Expr& expr, const auto& /*node*/) {
    return map_parts(
        expr, [this](const Expr& operand) { return erase(operand); },
        [this](const Lambda& lambda) { return erase(lambda); });
  }

  Expr erase(const Expr& expr, const Variable& /*node*/) {
    const auto found = variables_.find(expr);
    return found == variables_.end() ? expr : found->second;
  }

  Expr erase(const Expr& /*expr*/, const Let& node) {
    std::vector<Binding> bindings;
    for (const auto& [variable, value] : node.bindings) bindings.push_back({rebind(variable), erase(value)});
    return let(std::move(bindings), erase(node.body));
  }

  Expr erase(const Expr& /*expr*/, const As& node) { return erase(node.operand); }
  Expr erase(const Expr& /*expr*/, const Hash& node) { return hash(erase_key(node.key)); }
  Expr erase(const Expr& /*expr*/, const Find& node) {
    return find(erase(node.dictionary), erase_key(node.key));
  }

  Expr erase(const Expr& /*expr*/, const Extern& node) {
    return make(Extern{node.name, erased(node.type), erase(node.arguments), node.address});
  }

  Expr erase(const Expr& /*expr*/, const NewBuilder& node) {
    Exprs arguments = erase(node.arguments);
    const BuilderType& builder = *as_builder(node.type);
    if (const Combiner combiner = ops::with_true_identity(builder);
        builder.kind == BuilderKind::indexed && combiner.custom != nullptr && combiner.custom->enter)
      arguments[0] = ops::map(arguments[0], [&](const Expr& x) { return entered(x, combiner); });
    return make(NewBuilder{erase(node.type), std::move(arguments)});
  }

  Expr erase(const Expr& /*expr*/, const Merge& node) {
    const BuilderType& type = *as_builder(node.builder.type());
    const Combiner combiner = ops::with_true_identity(type);
    const Expr builder = erase(node.builder);
    const Expr value = erase(node.value);
    if (!type.is_keyed()) return merge(builder, entered(value, combiner));
    if (!has_loose_keys(type.key) && (combiner.custom == nullptr || !combiner.custom->enter))
      return merge(builder, value);
    return merge(builder, let("pair", value, [&](const Expr& pair) {
                   return tuple({canonical(pair[0], type.key), entered(pair[1], combiner)});
                 }));
  }

  Expr erase(const Expr& /*expr*/, const Result& node) {
    return finished(result(erase(node.builder)), node.builder.type(), machine_);
  }

  Expr erase_key(const Expr& key) { return canonical(erase(key), key.type()); }

  Machine machine_;
  ExprMap<Expr> variables_;
};

// `code` reads only variables that have no labels.
Expr without_labels(const Expr& code) { return Eraser().erase(code); }

}  // namespace

Lambda erase_labels(const Lambda& program, Machine machine) { return Eraser(machine).erase(program); }

}  // namespace spotweld::compiler
