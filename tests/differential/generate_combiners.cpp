#include <algorithm>

#include "ir/core/logical_type.h"
#include "ir/core/print.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/accumulators.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/lifted.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

using namespace ir;

namespace {

struct Monoid {
  Expr identity;
  BinaryFunction combine;
  bool is_commutative;
};

// The first, or the last, that is not the identity.
Monoid first_or_last(Chance& chance, const Expr& identity, const UnaryFunction& counts) {
  const bool is_first = chance.one_in(2);
  const auto combine = [=](const Expr& a, const Expr& b) {
    return is_first ? if_else(counts(a), a, b) : if_else(counts(b), b, a);
  };
  return {identity, combine, false};
}

// Maps x -> x * $0 + $1, one after the other.
Monoid affine_maps(const Type& type) {
  const auto combine = [=](const Expr& a, const Expr& b) {
    return as(type, tuple({a[0] * b[0], a[1] * b[0] + b[1]}));
  };
  return {as(type, tuple({constant(type.fields()[0], 1), constant(type.fields()[0], 0)})), combine, false};
}

Monoid scalar_monoid(Chance& chance, ScalarKind kind) {
  const Expr zero = constant(kind, 0);
  if (is_float(kind))
    return {literal(identity(BinaryOp::max, kind)), [](const Expr& a, const Expr& b) { return max(b, a); },
            true};
  if (chance.one_in(2)) return first_or_last(chance, zero, [](const Expr& x) { return x != 0; });
  if (kind != ScalarKind::boolean && chance.one_in(2))
    return {constant(kind, -3), [](const Expr& a, const Expr& b) { return a + b + 3; }, true};
  return {zero, [](const Expr& a, const Expr& b) { return a ^ b; }, true};
}

Monoid monoid(Chance& chance, const Type& type) {
  if (type.is_scalar()) return scalar_monoid(chance, type.scalar());
  if (type.is_nullable()) return first_or_last(chance, filler(type, 0), ops::is_valid);
  if (type.is_logical()) {
    const auto greater = [](const Expr& a, const Expr& b) { return ops::lifted_binary(BinaryOp::max, b, a); };
    return {ops::logical_identity(BinaryOp::max, type), greater, true};
  }
  const std::vector<Type> fields = child_types(type);
  if (fields.size() == 2 && fields[0] == fields[1] && fields[0].is_scalar() && is_integer(fields[0].scalar()))
    return affine_maps(type);
  std::vector<Monoid> parts;
  Exprs identities;
  for (const Type& field : fields) identities.push_back(parts.emplace_back(monoid(chance, field)).identity);
  const auto combine = [=](const Expr& a, const Expr& b) {
    Exprs both;
    for (const Monoid& part : parts)
      both.push_back(part.combine(as_stored(a)[both.size()], as_stored(b)[both.size()]));
    return as(type, tuple(both));
  };
  return {as(type, tuple(identities)), combine, std::ranges::all_of(parts, &Monoid::is_commutative)};
}

// The combiner of that name, if there is one for such values.
std::optional<Combiner> named(const std::string& name, const Type& type) {
  std::optional<Combiner> found;
  return is_well_typed([&] { merger(type, *(found = ops::find_combiner(name, type))); }) ? found
                                                                                         : std::nullopt;
}

// `value`, with what `change` makes of each scalar and each logical value in it.
Expr with_each(const Expr& value, const UnaryFunction& change) {
  const Type& type = value.type();
  if (is_single(type)) return change(value);
  return let("parts", as_stored(value), [&](const Expr& parts) {
    Exprs fields;
    while (fields.size() < parts.type().fields().size())
      fields.push_back(with_each(parts[fields.size()], change));
    return as(type, tuple(fields));
  });
}

bool is_real(const Type& type) { return type.is_scalar() && is_float(type.scalar()); }
bool is_long(const Type& type) { return type == ScalarKind::i64 || type == ScalarKind::u64; }

Expr small_and_whole(const Expr& x) { return cast(x.type().scalar(), cast(ScalarKind::i8, x)); }

// Only the exponent stays, so a product may leave the type's range and come back.
Expr power_of_two(const Expr& x) {
  if (x.type().is(LogicalKind::f16)) return as(x.type(), as_stored(x) & kHalfInfinity);
  if (!is_real(x.type())) return x;
  const bool is_single = x.type() == ScalarKind::f32;
  return let("factor", x, [&](const Expr& factor) {
    const Expr bits = bitcast(is_single ? ScalarKind::i32 : ScalarKind::i64, factor);
    const Expr power = bitcast(x.type().scalar(), bits & -(std::int64_t{1} << (is_single ? 23 : 52)));
    return if_else(binary(BinaryOp::equal, factor, factor), power, factor);
  });
}

}  // namespace

Combiner Generator::combiner(const Type& type) {
  const auto found = named(chance_.pick<std::string>({"+", "+", "+", "*", "min", "max"}), type);
  if (found && BuilderType{BuilderKind::reduce, type, *found}.total() == type &&
      !chance_.one_in(is_single(type) ? 4 : 2))
    return *found;
  const auto [identity, combine, is_commutative] = monoid(chance_, type);
  const bool commutes = is_commutative && !chance_.one_in(4);
  if (chance_.one_in(2)) return ops::custom_combiner(identity, combine, commutes);
  const UnaryFunction doubled = [combine = combine](const Expr& total) { return combine(total, total); };
  return ops::users_combiner(chance_.one_in(4) ? identity : literals(chance_.value(type), type), combine,
                             commutes, chance_.one_in(3) ? doubled : nullptr);
}

Combiner Generator::any_combiner(const Type& type) {
  const bool widens = chance_.one_in(holds(type, Type::Kind::logical) ? 2 : 6);
  const auto found = widens ? named(chance_.one_in(2) ? "+" : "mean", type) : std::nullopt;
  return found ? *found : combiner(type);
}

Expr Generator::exact(const Expr& value, const Combiner& combiner) {
  const std::string name = to_text(combiner);
  const auto rounds = [&](const Type& type) { return is_real(type) || (name == "mean" && is_long(type)); };
  if (std::ranges::none_of(leaves(value.type()), rounds) && !holds(value.type(), LogicalKind::f16))
    return value;
  if (name == "*") return with_each(value, power_of_two);
  if (name != "+" && name != "mean") return value;
  return with_each(value, [&](const Expr& x) { return rounds(x.type()) ? small_and_whole(x) : x; });
}

}  // namespace spotweld::testing
