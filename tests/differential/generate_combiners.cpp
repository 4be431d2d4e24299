#include <algorithm>

#include "ir/ops/combiners.h"
#include "ir/ops/nulls.h"
#include "ir/text/print.h"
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

bool has_floats(const Type& type) {
  return std::ranges::any_of(leaves(type), [](const Type& leaf) { return is_float(leaf.scalar()); });
}

bool suits(BinaryOp op, const Type& type) {
  if (type.is_scalar()) return accepts(op, type.scalar()) && (op != BinaryOp::multiply || !has_floats(type));
  if (type.is_nullable()) return suits(op, type.non_null());
  return std::ranges::all_of(child_types(type), [&](const Type& field) { return suits(op, field); });
}

Expr with_whole_floats(const Expr& value) {
  const Type& type = value.type();
  if (!has_floats(type)) return value;
  if (type.is_scalar()) return cast(type.scalar(), cast(ScalarKind::i8, value));
  return let("parts", as_stored(value), [&](const Expr& parts) {
    Exprs fields;
    while (fields.size() < parts.type().fields().size())
      fields.push_back(with_whole_floats(parts[fields.size()]));
    return as(type, tuple(fields));
  });
}

}  // namespace

Combiner Generator::combiner(const Type& type) {
  using enum BinaryOp;
  const auto op = chance_.pick<BinaryOp>({add, add, add, multiply, min, max});
  if (suits(op, type) && !chance_.one_in(type.is_scalar() ? 4 : 2)) return ops::combiner_for(op, type);
  const auto [identity, combine, is_commutative] = monoid(chance_, type);
  return ops::custom_combiner(identity, combine, is_commutative && !chance_.one_in(4));
}

Expr Generator::exact(const Expr& value, const Combiner& combiner) {
  return to_text(combiner) == "+" ? with_whole_floats(value) : value;
}

}  // namespace spotweld::testing
