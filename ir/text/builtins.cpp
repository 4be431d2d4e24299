#include "ir/text/builtins.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ir/core/build.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/simd.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/relational/grouping.h"
#include "ir/ops/relational/join.h"
#include "ir/ops/relational/serialize.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/aggregates.h"
#include "ir/ops/sequence/iterators.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/strings/strings.h"
#include "ir/text/builders.h"

namespace spotweld::ir::text {
namespace {

using ops::Direction;
using ops::JoinKind;
using ops::OnOverflow;
using Table = std::multimap<std::string_view, Builtin>;
using In = const Expr&;

// The common shapes of a function.

Builtin plain(Expr (*build)(In)) {
  return {"v", [build](const Call& a) { return build(a[0]); }};
}
Builtin plain(Expr (*build)(In, In)) {
  return {"vv", [build](const Call& a) { return build(a[0], a[1]); }};
}
Builtin plain(Expr (*build)(In, In, In)) {
  return {"vvv", [build](const Call& a) { return build(a[0], a[1], a[2]); }};
}
Builtin plain(Expr (*build)(In, const UnaryFunction&)) {
  return {"vf", [build](const Call& a) { return build(a[0], a.functions[0]); }};
}

// Its last two values have one type, so either fills the other's holes.
Builtin alike(Builtin builtin, ops::Role role = ops::Role::peer) {
  builtin.literal_role = role;
  builtin.build = [build = std::move(builtin.build)](Call a) {
    const Exprs two = a.holes.agree({a.values.end() - 2, a.values.end()});
    std::ranges::copy(two, a.values.end() - 2);
    return build(a);
  };
  return builtin;
}

Builtin with_type(std::function<Expr(const Type&, In)> build) {
  return {.parameters = "v",
          .build = [build = std::move(build)](const Call& a) { return build(*a.type, a[0]); },
          .takes_type = true};
}

Builtin any_number(Expr (*build)(const Exprs&)) {
  return {.parameters = "v", .build = [build](const Call& a) { return build(a.values); }, .takes_more = true};
}

Builtin by_key(Expr (*build)(In, In)) {
  return {"vv", [build](const Call& a) {
            const bool is_open = a[0].type().is_dictionary() && a.holes.are_in(a[1].type());
            return build(a[0], is_open ? a.holes.fit(a[1], a[0].type().key()) : a[1]);
          }};
}

Builtin combining(std::string_view name, Expr (*build)(In, const Combiner&)) {
  return {"vc",
          [=](const Call& a) { return build(a[0], a.combiner(element_type(name, "the input", a[0]))); }};
}

Builtin iterator(Expr (*take)(In)) {
  return {"vvvv", [take](const Call& a) { return take(ops::strided(a[0], a[1], a[2], a[3])); }};
}

Builtin sorting(Direction direction) {
  return {"vf", [=](const Call& a) { return ops::sort_by(a[0], a.functions[0], direction); }};
}

Builtin first_sorted(Direction direction) {
  return {"vvf", [=](const Call& a) { return ops::top_k(a[0], a[1], a.functions[0], direction); }};
}

Builtin joining(JoinKind kind) {
  return {"vvff",
          [=](const Call& a) { return ops::hash_join(kind, a[0], a[1], a.functions[0], a.functions[1]); }};
}

Builtin checked(BinaryOp op, OnOverflow on_overflow) {
  return alike({"vv", [=](const Call& a) { return ops::checked_binary(op, a[0], a[1], on_overflow); }},
               ops::Role::operand);
}

Builtin checked(Expr (*build)(In, OnOverflow), OnOverflow on_overflow) {
  return {"v", [=](const Call& a) { return build(a[0], on_overflow); }};
}

ScalarKind scalar_target(std::string_view operation, const Type& type) {
  if (!type.is_scalar()) type_error(operation, "gives a scalar, not " + type.to_string());
  return type.scalar();
}

Builtin checked_cast(OnOverflow on_overflow) {
  return with_type([=](const Type& type, In x) {
    if (type.is_logical()) return ops::convert(x, type, ops::Rounding::allowed, on_overflow);
    return ops::checked_cast(scalar_target("checked cast", type), x, on_overflow);
  });
}

// The functions that do more than pass their arguments on.

Expr itself(In value) { return value; }

Expr assertion(In condition) {
  return check(ops::is_true("assert", condition), literal(true),
               {ErrorCode::invalid_value, "assert", "the condition is false"});
}

Expr repeat(const Call& a) {
  return iterate(a[0], [&](In state) {
    return fitted(a.holes, a.functions[0](state), Type::structure({state.type(), ScalarKind::boolean}));
  });
}

Expr to_string(In value) {
  return value.type().non_null().is(LogicalKind::category) ? ops::convert(value, Type::string())
                                                           : ops::string_from_bytes(value);
}

Expr any_length(In value) {
  const Type& type = value.type();
  if (type.is_nullable())
    return ops::propagate_nulls({value}, [](const Exprs& one) { return any_length(one[0]); });
  if (type.is_string()) return ops::byte_length(value);
  return length(type.is_dictionary() ? entries(value) : value);
}

Expr any_lookup(In table, In key) {
  if (table.type().is_dictionary()) return ops::value_of(table, key);
  if (!table.type().is_simd()) return lookup(table, key);
  return let("lanes", table, [&](In named) {
    Exprs lanes;
    for (std::size_t lane = 0; lane < kSimdLanes; ++lane) lanes.push_back(ops::lane_of(named, lane));
    return lookup(make(MakeVector{lanes}), key);
  });
}

Expr any_find(In whole, In part) {
  return whole.type().non_null().is_string() ? ops::find_substring(whole, part) : ops::find_key(whole, part);
}

// In Weld, `map` is a macro over `merge`, so it too takes a simd value apart.
Expr map(const Call& a) {
  const Expr mapped = ops::map(a[0], a.functions[0]);
  const Type& element = mapped.type().element();
  if (!ops::has_lanes(element)) return mapped;
  return result(for_each(mapped, appender(ops::lane_of(variable("x", element), 0).type()),
                         [&](In builder, In, In x) { return merge_into(a.holes, builder, x); }));
}

Expr reduce_by_key(const Call& a) {
  const Type& pair = element_type("reduce_by_key", "the input", a[0]);
  const bool is_pair = pair.is_structure() && pair.fields().size() == 2;
  return ops::reduce_by_key(a[0], is_pair ? a.combiner(pair.fields()[1]) : Combiner());
}

void add_operators(Table& table) {
  for (int i = 0; i <= static_cast<int>(UnaryOp::erf); ++i) {
    const auto op = static_cast<UnaryOp>(i);
    table.insert({name_of(op), {"v", [op](const Call& a) { return ops::lifted_unary(op, a[0]); }}});
  }
  for (int i = 0; i <= static_cast<int>(BinaryOp::pow); ++i) {
    const auto op = static_cast<BinaryOp>(i);
    table.insert(
        {name_of(op), alike({"vv", [op](const Call& a) { return ops::lifted_binary(op, a[0], a[1]); }},
                            ops::role_of(op))});
  }
  for (int i = 0; i <= static_cast<int>(ScalarKind::f64); ++i) {
    const auto kind = static_cast<ScalarKind>(i);
    table.insert({name_of(kind), {"v", [kind](const Call& a) { return ops::lifted_cast(kind, a[0]); }}});
  }
}

Table make_table() {
  Table table = {
      {"&&", alike(plain(ops::lifted_and))},
      {"||", alike(plain(ops::lifted_or))},
      {"if", alike(plain(ops::lifted_if))},
      {"select", alike(plain(ops::lifted_select))},
      {"assert", plain(assertion)},
      {"iterate", {"vf", repeat}},
      {"as", with_type(with_origins)},
      {"bitcast",
       with_type([](const Type& type, In x) { return bitcast(scalar_target("bitcast", type), x); })},
      {"hash", plain([](In key) { return hash(key); })},
      {"compare", alike(plain([](In x, In y) { return ops::compare(x, y); }))},
      {"notdistinct", alike(plain(ops::is_not_distinct))},
      {"broadcast", plain(ops::broadcast)},
      {"serialize", plain(ops::serialize)},
      {"deserialize", with_type(ops::deserialize)},

      {"len", plain(any_length)},
      {"lookup", by_key(any_lookup)},
      {"slice", plain([](In vector, In start, In size) { return slice(vector, start, size); })},
      {"segments", plain([](In offsets, In values) { return segments(offsets, values); })},
      {"sort", {"vf", [](const Call& a) { return sort(a[0], a.functions[0]); }}},
      {"find", by_key(any_find)},
      {"keyexists", by_key([](In dictionary, In key) { return ops::find_key(dictionary, key) >= 0; })},
      {"optlookup", by_key(ops::optional_lookup)},
      {"get", by_key(ops::value_or_null)},
      {"tovec", plain([](In dictionary) { return entries(dictionary); })},
      {"withvalues", plain([](In dictionary, In values) { return with_values(dictionary, values); })},

      {"for", {"vvf", [](const Call& a) { return for_each(a[0], a[1], a.functions[0]); }}},
      {"merge", {"vv", [](const Call& a) { return merge_into(a.holes, a[0], a[1]); }}},
      {"result", plain([](In builder) { return result(builder); })},
      {"zip",
       any_number([](const Exprs& vectors) { return vectors.size() == 1 ? vectors[0] : zip(vectors); })},
      {"rangeiter", plain([](In start, In end, In stride) { return make(Range{start, end, stride}); })},
      {"iter", plain(itself)},
      {"iter", iterator(itself)},
      {"simditer", plain(ops::simd_groups)},
      {"simditer", iterator(ops::simd_groups)},
      {"fringeiter", plain(ops::fringe)},
      {"fringeiter", iterator(ops::fringe)},

      {"map", {"vf", map}},
      {"filter", plain(ops::filter)},
      {"flatten", plain(ops::flatten)},
      {"gather", plain(ops::gather)},
      {"sum", plain([](In vector) { return ops::reduce(vector, BinaryOp::add); })},
      {"reduce", combining("reduce", ops::reduce)},
      {"scan", combining("scan", ops::scan)},
      {"mean", plain(ops::mean)},
      {"storage", plain(ops::storage)},
      {"count", plain(ops::count)},
      {"countif", plain(ops::count_if)},
      {"argmin", plain(ops::argmin)},
      {"argmax", plain(ops::argmax)},
      {"sortby", sorting(Direction::ascending)},
      {"sortbydesc", sorting(Direction::descending)},
      {"bottomk", first_sorted(Direction::ascending)},
      {"topk", first_sorted(Direction::descending)},

      {"unique", plain(ops::unique)},
      {"numberkeys", plain(ops::number_keys)},
      {"keyset", plain(ops::key_set)},
      {"groupby", plain(ops::group_by)},
      {"reducebykey", {"vc", reduce_by_key}},
      {"join", joining(JoinKind::inner)},
      {"leftjoin", joining(JoinKind::left)},
      {"semijoin", joining(JoinKind::semi)},
      {"antijoin", joining(JoinKind::anti)},

      {"nullable", plain(ops::to_nullable)},
      {"validwhen", plain(ops::valid_when)},
      {"nullif", alike(plain(ops::null_if))},
      {"isnull", plain(ops::is_null)},
      {"isvalid", plain(ops::is_valid)},
      {"coalesce", alike(plain(ops::coalesce))},
      {"unwrap", plain(ops::value_or_error)},
      {"dropnulls", plain(ops::drop_nulls)},

      {"str", plain(to_string)},
      {"bytes", plain(ops::string_bytes)},
      {"charlen", plain(ops::character_length)},
      {"startswith", plain(ops::starts_with)},
      {"endswith", plain(ops::ends_with)},
      {"contains", plain(ops::contains_substring)},
      {"substring", plain(ops::substring)},
      {"split", plain(ops::split)},
      {"words", plain(ops::words)},
      {"lower", plain(ops::lower_ascii)},
      {"upper", plain(ops::upper_ascii)},
      {"concat", any_number(ops::concat)},

      {"floordiv", alike(plain(ops::lifted_floor_divide), ops::Role::operand)},
      {"floormod", alike(plain(ops::lifted_floor_modulo), ops::Role::operand)},
      {"intpow", alike(plain(ops::integer_power))},
      {"copysign", alike(plain(ops::copy_sign))},

      {"checkedadd", checked(BinaryOp::add, OnOverflow::fail)},
      {"checkedsubtract", checked(BinaryOp::subtract, OnOverflow::fail)},
      {"checkedmultiply", checked(BinaryOp::multiply, OnOverflow::fail)},
      {"checkeddivide", checked(BinaryOp::divide, OnOverflow::fail)},
      {"checkednegate", checked(ops::checked_negate, OnOverflow::fail)},
      {"checkedsum", checked(ops::checked_sum, OnOverflow::fail)},
      {"checkedcast", checked_cast(OnOverflow::fail)},
      {"tryadd", checked(BinaryOp::add, OnOverflow::null)},
      {"trysubtract", checked(BinaryOp::subtract, OnOverflow::null)},
      {"trymultiply", checked(BinaryOp::multiply, OnOverflow::null)},
      {"trydivide", checked(BinaryOp::divide, OnOverflow::null)},
      {"trynegate", checked(ops::checked_negate, OnOverflow::null)},
      {"trysum", checked(ops::checked_sum, OnOverflow::null)},
      {"trycast", checked_cast(OnOverflow::null)},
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
