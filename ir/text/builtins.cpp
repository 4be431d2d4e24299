#include "ir/text/builtins.h"

#include "ir/build.h"
#include "ir/ops/dictionaries.h"
#include "ir/ops/sequences.h"
#include "ir/text/builders.h"
#include "ir/text/iterators.h"

namespace spotweld::ir::text {
namespace {

using Table = std::multimap<std::string_view, Builtin>;

Expr apply_unary(UnaryOp op, const Expr& operand) {
  const Expr applied = unary(op, operand);
  const auto value = literal_value(operand);
  return value && op == UnaryOp::negate ? literal(apply(op, *value)) : applied;
}

Expr apply_binary(BinaryOp op, const Call& a) {
  const Exprs operands = a.holes.agree(a.values);
  return binary(op, operands[0], operands[1]);
}

Expr branch(const Call& a) {
  const Exprs sides = a.holes.agree({a[1], a[2]});
  return if_else(a[0], sides[0], sides[1]);
}

Expr select(const Call& a) {
  Names names;
  const Exprs sides = a.holes.agree({a[1], a[2]});
  const Expr condition = names("condition", a[0]);
  const Expr first = names("first", sides[0]);
  const Expr second = names("second", sides[1]);
  return names.in(if_else(condition, first, second));
}

Expr assertion(const Call& a) {
  return check(a[0], literal(true), {ErrorCode::invalid_value, "assert", "the condition is false"});
}

Expr repeat(const Call& a) {
  return iterate(a[0], [&](const Expr& state) {
    return a.holes.fit(a.functions[0](state), Type::structure({state.type(), ScalarKind::boolean}));
  });
}

Expr key_of(const Call& a) {
  return a[0].type().is_dictionary() ? a.holes.fit(a[1], a[0].type().key()) : a[1];
}

Expr any_lookup(const Call& a) {
  if (!a[0].type().is_dictionary() && !a[0].type().is_simd()) return lookup(a[0], a[1]);
  Names names;
  const Expr table = names("table", a[0]);
  if (table.type().is_dictionary()) {
    const Expr value = ops::value_of(table, names("key", key_of(a)));
    return names.in(value);
  }
  Exprs lanes;
  for (std::size_t lane = 0; lane < kSimdLanes; ++lane) lanes.push_back(lane_of(table, lane));
  return names.in(lookup(make(MakeVector{lanes}), a[1]));
}

// In Weld, `map` is a macro over `merge`, so it too takes a simd value apart.
Expr map(const Call& a) {
  const Expr mapped = ops::map(a[0], a.functions[0]);
  const Type& element = mapped.type().element();
  if (!has_lanes(element)) return mapped;
  return result(for_each(
      mapped, appender(lane_of(variable("x", element), 0).type()),
      [&](const Expr& builder, const Expr&, const Expr& x) { return merge_into(a.holes, builder, x); }));
}

Expr to_string(const Call& a) {
  if (a[0].type() != Type::vector(ScalarKind::i8)) type_error("str", "takes a string literal");
  const auto* written = a[0].as<MakeVector>();
  if (written == nullptr)
    return as(Type::string(), ops::map(a[0], [](const Expr& c) { return cast(ScalarKind::u8, c); }));
  Exprs bytes;
  for (const Expr& c : written->values) bytes.push_back(cast(ScalarKind::u8, c));
  return as(Type::string(), make(MakeVector{bytes}));
}

Expr bits_as(const Call& a) {
  if (!a.type->is_scalar()) type_error("bitcast", "gives a scalar, not " + a.type->to_string());
  return bitcast(a.type->scalar(), a[0]);
}

void add_operators(Table& table) {
  for (int i = 0; i <= static_cast<int>(UnaryOp::erf); ++i) {
    const auto op = static_cast<UnaryOp>(i);
    table.insert({name_of(op), {"v", [op](const Call& a) { return apply_unary(op, a[0]); }}});
  }
  for (int i = 0; i <= static_cast<int>(BinaryOp::pow); ++i) {
    const auto op = static_cast<BinaryOp>(i);
    table.insert({name_of(op), {"vv", [op](const Call& a) { return apply_binary(op, a); }}});
  }
  for (int i = 0; i <= static_cast<int>(ScalarKind::f64); ++i) {
    const auto kind = static_cast<ScalarKind>(i);
    table.insert({name_of(kind), {"v", [kind](const Call& a) { return cast(kind, a[0]); }}});
  }
}

Table make_table() {
  using A = const Call&;
  constexpr bool kTakesType = true;
  Table table = {
      {"&&", {"vv", [](A a) { return logical_and(a[0], a[1]); }}},
      {"||", {"vv", [](A a) { return logical_or(a[0], a[1]); }}},
      {"if", {"vvv", branch}},
      {"select", {"vvv", select}},
      {"assert", {"v", assertion}},
      {"iterate", {"vf", repeat}},
      {"as", {"v", [](A a) { return as(*a.type, a[0]); }, kTakesType}},
      {"bitcast", {"v", bits_as, kTakesType}},
      {"str", {"v", to_string}},
      {"hash", {"v", [](A a) { return hash(a[0]); }}},
      {"broadcast", {"v", [](A a) { return broadcast(a[0]); }}},

      {"len", {"v", [](A a) { return length(a[0].type().is_dictionary() ? entries(a[0]) : a[0]); }}},
      {"lookup", {"vv", any_lookup}},
      {"slice", {"vvv", [](A a) { return slice(a[0], a[1], a[2]); }}},
      {"segments", {"vv", [](A a) { return segments(a[0], a[1]); }}},
      {"sort", {"vf", [](A a) { return sort(a[0], a.functions[0]); }}},
      {"find", {"vv", [](A a) { return find(a[0], key_of(a)); }}},
      {"keyexists", {"vv", [](A a) { return find(a[0], key_of(a)) >= 0; }}},
      {"tovec", {"v", [](A a) { return entries(a[0]); }}},
      {"withvalues", {"vv", [](A a) { return with_values(a[0], a[1]); }}},

      {"for", {"vvf", [](A a) { return for_each(a[0], a[1], a.functions[0]); }}},
      {"merge", {"vv", [](A a) { return merge_into(a.holes, a[0], a[1]); }}},
      {"result", {"v", [](A a) { return result(a[0]); }}},
      {"zip",
       {.parameters = "v",
        .build = [](A a) { return a.values.size() == 1 ? a[0] : zip(a.values); },
        .takes_more = true}},
      {"rangeiter", {"vvv", [](A a) { return make(Range{a[0], a[1], a[2]}); }}},
      {"iter", {"v", [](A a) { return a[0]; }}},
      {"iter", {"vvvv", [](A a) { return strided(a[0], a[1], a[2], a[3]); }}},
      {"simditer", {"v", [](A a) { return simd_groups(a[0]); }}},
      {"simditer", {"vvvv", [](A a) { return simd_groups(strided(a[0], a[1], a[2], a[3])); }}},
      {"fringeiter", {"v", [](A a) { return fringe(a[0]); }}},
      {"fringeiter", {"vvvv", [](A a) { return fringe(strided(a[0], a[1], a[2], a[3])); }}},

      {"map", {"vf", map}},
      {"filter", {"vf", [](A a) { return ops::filter(a[0], a.functions[0]); }}},
      {"flatten", {"v", [](A a) { return ops::flatten(a[0]); }}},
      {"sum", {"v", [](A a) { return ops::reduce(a[0], BinaryOp::add); }}},
  };
  add_operators(table);
  return table;
}

}  // namespace

const Table& builtins() {
  static const Table kBuiltins = make_table();
  return kBuiltins;
}

}  // namespace spotweld::ir::text
