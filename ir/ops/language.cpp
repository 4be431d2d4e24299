// The operators and the forms of the language itself, and the functions that serve several kinds of value.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/core/arrays.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/basic/simd.h"
#include "ir/ops/casts/casts.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/literals.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/iterators.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/strings.h"

namespace spotweld::ir::ops {
namespace {

constexpr auto kUnarySummaries = std::to_array<std::string_view>({"The negative",
                                                                  "Not, or an integer's bits inverted",
                                                                  "The magnitude",
                                                                  "Rounded down",
                                                                  "Rounded up",
                                                                  "The square root",
                                                                  "e to that power",
                                                                  "`exp(x) - 1`, precise near 0",
                                                                  "The natural logarithm",
                                                                  "`log(1 + x)`, precise near 0",
                                                                  "The logarithm to base 2",
                                                                  "The logarithm to base 10",
                                                                  "The sine",
                                                                  "The cosine",
                                                                  "The tangent",
                                                                  "The inverse sine",
                                                                  "The inverse cosine",
                                                                  "The inverse tangent",
                                                                  "The hyperbolic sine",
                                                                  "The hyperbolic cosine",
                                                                  "The hyperbolic tangent",
                                                                  "The error function"});
constexpr auto kBinarySummaries = std::to_array<std::string_view>(
    {"The sum", "The difference", "The product", "The quotient, which for integers is truncated",
     "The remainder, with the sign of `x`", "And, of truth values or of bits",
     "Or, of truth values or of bits", "Exclusive or", "Shifted left. The count is masked",
     "Shifted right. The count is masked", "Equal", "Not equal", "Less", "Less or equal", "Greater",
     "Greater or equal", "The lesser, or NaN if either is", "The greater, or NaN if either is",
     "The float `x` to the power `y`"});
static_assert(kUnarySummaries.size() == static_cast<std::size_t>(UnaryOp::erf) + 1);
static_assert(kBinarySummaries.size() == static_cast<std::size_t>(BinaryOp::pow) + 1);

Expr itself(const Expr& value) { return value; }

Expr assertion(const Expr& condition) {
  return check(is_true("assert", condition), literal(true),
               {ErrorCode::invalid_value, "assert", "the condition is false"});
}

Expr repeat(const Call& a) {
  return iterate(a[0], [&](const Expr& state) {
    return a.fit(a.functions[0](state), Type::structure({state.type(), ScalarKind::boolean}));
  });
}

Expr reinterpreted(const Call& a) {
  if (!a.type->is_scalar()) type_error("bitcast", "gives a scalar, not " + a.type->to_string());
  return bitcast(a.type->scalar(), a[0]);
}

Expr any_length(const Expr& value) {
  const Type& type = value.type();
  if (type.is_nullable())
    return propagate_nulls({value}, [](const Exprs& one) { return any_length(one[0]); });
  if (type.is_string()) return byte_length(value);
  return length(type.is_dictionary() ? entries(value) : value);
}

Expr any_lookup(const Expr& table, const Expr& key) {
  if (table.type().is_dictionary()) return value_of(table, key);
  if (!table.type().is_simd()) return lookup(table, key);
  return let("lanes", table, [&](const Expr& named) {
    Exprs lanes;
    for (std::size_t lane = 0; lane < kSimdLanes; ++lane) lanes.push_back(lane_of(named, lane));
    return lookup(make(MakeVector{lanes}), key);
  });
}

Expr any_find(const Expr& whole, const Expr& part) {
  return whole.type().non_null().is_string() ? find_substring(whole, part) : find_key(whole, part);
}

// Vectors that are all in memory are chained, with no copy.
Expr any_concat(const Call& a) {
  const Type& type = a[0].type();
  if (!type.is_vector()) return concat(a.values);
  Type element = type.element();
  std::vector<Vector> in_memory = {Vector(Chunk::empty(element))};
  for (const Expr& vector : a.values) {
    if (vector.type() != type)
      type_error("concat",
                 fmt::format("the arrays are {} and {}", type.to_string(), vector.type().to_string()));
    element = common_type(element, vector.type().element()).value();  // Which drops origins that differ.
    if (const Value* data = held_value(vector)) in_memory.push_back(data->vector());
  }
  if (in_memory.size() > a.values.size()) return input(chain(in_memory), Type::vector(element));
  Expr builder = appender(element);
  for (const Expr& vector : a.values) builder = merge_all(vector, builder);
  return result(builder);
}

void declare_operators(Operations& operations) {
  for (std::size_t i = 0; i < kUnarySummaries.size(); ++i) {
    const auto op = static_cast<UnaryOp>(i);
    operations.add_tree(fmt::format("{}(x)", name_of(op)), kUnarySummaries[i],
                        [op](const Call& a) { return lifted_unary(op, a[0]); });
  }
  for (std::size_t i = 0; i < kBinarySummaries.size(); ++i) {
    const auto op = static_cast<BinaryOp>(i);
    const auto build = [op](const Call& a) { return lifted_binary(op, a[0], a[1]); };
    operations.add_tree(fmt::format("{}(x, y)", name_of(op)), kBinarySummaries[i], build).literal_role =
        role_of(op);
  }
  for (int i = 0; i <= static_cast<int>(ScalarKind::f64); ++i) {
    const auto kind = static_cast<ScalarKind>(i);
    operations.add_tree(fmt::format("{}(x)", name_of(kind)), fmt::format("Cast to `{}`", name_of(kind)),
                        [kind](const Call& a) {
                          return is_text_cast(a[0].type(), kind) ? cast_value(a[0], kind)
                                                                 : lifted_cast(kind, a[0]);
                        });
  }
}

void declare_control(Operations& operations) {
  const auto add_alike = [&](std::string_view signature, std::string_view summary, const Build& build) {
    operations.add_tree(signature, summary, build).literal_role = Role::peer;
  };
  add_alike("&&(x, y)", "And. `y` is evaluated only if `x` leaves the result open", lifted_and);
  add_alike("||(x, y)", "Or. `y` is evaluated only if `x` leaves the result open", lifted_or);
  add_alike("if(condition, x, y)", "`x` or `y`, of which only that one is evaluated", lifted_if);
  add_alike("select(condition, x, y)", "The same, but both are evaluated", lifted_select);
  add_alike("compare(x, y)", "-1, 0 or 1, by the total order",
            [](const Call& a) { return compare(a[0], a[1]); });
  add_alike("notdistinct(x, y)", "Whether they are one key", is_not_distinct);
  operations.add_tree("assert(condition)", "`true`, or an error", assertion);
  operations.add_tree("iterate(start, step: function)", "The last state. `step` gives `{next, again}`",
                      repeat);
  operations.add_tree("as[T](x)", "`x` as a type that is stored alike",
                      [](const Call& a) { return with_origins(*a.type, a[0]); });
  operations.add_tree("bitcast[T](x)", "A number's bits as another type of that size", reinterpreted);
  operations.add_tree("storage(x)", "The numbers that store a logical value", storage);
  operations.add_tree("hash(key)", "The `u64` by which dictionaries place a key",
                      [](const Call& a) { return hash(a[0]); });
  operations.add_tree("firstword(v)",
                      "The first 8 bytes of a `vec[u8]` as a `u64`, low ones first, with zeros past its end",
                      [](const Call& a) { return first_word(a[0]); });
  operations.add_tree("samebytes(v, w)", "`==` of two `vec[u8]`",
                      [](const Call& a) { return same_bytes(a[0], a[1]); });
  operations.add_tree("comparebytes(v, w)", "`compare` of two `vec[u8]`",
                      [](const Call& a) { return compare_bytes(a[0], a[1]); });
  operations.add_tree("findbytes(v, part)",
                      "The first position at which one `vec[u8]` stands in another, or -1",
                      [](const Call& a) { return find_bytes(a[0], a[1]); });
}

void declare_collections(Operations& operations) {
  operations.add_tree("len(v)", "The number of elements, of entries, or of a string's bytes", any_length);
  operations.add_tree("lookup(v, at: key)",
                      "The element at an `i64`, or the value under a key. It must be there", any_lookup);
  operations.add_tree("find(whole, part: key)",
                      "The position of a key among the entries, or of a part in a string, or -1", any_find);
  operations.add_tree("concat(parts...)", "Strings, or vectors of one type, end to end", any_concat);
  operations.add_tree("slice(v, start, size)",
                      "A view of up to `size` elements. A start past the end is an error", [](const Call& a) {
                        return slice(a[0], as_index("slice", "the start", a[1]),
                                     as_index("slice", "the size", a[2]));
                      });
  operations.add_tree("zip(vectors...)", "A view of vectors of one length as a vector of structs",
                      [](const Call& a) { return a.values.size() == 1 ? a[0] : zip(a.values); });
  operations.add_tree(
      "segments(offsets, v)", "A view of `v` as the vectors between integer offsets",
      [](const Call& a) { return segments(as_positions("segments", "the offsets", a[0]), a[1]); });
  operations.add_tree("sort(v, order: function)",
                      "A stable sort. A positive `i32` puts the first of two after the second",
                      [](const Call& a) { return sort(a[0], a.functions[0]); });
  operations.add_tree("keyexists(d, key: key)", "Whether a dictionary has the key",
                      [](const Call& a) { return find_key(a[0], a[1]) >= 0; });
  operations.add_tree("optlookup(d, key: key)", "`{true, value}`, or `false` and a zero", optional_lookup);
  operations.add_tree("get(d, key: key)", "The value under a key, or null", value_or_null);
  operations.add_tree("tovec(d)", "The `{key, value}` entries, as first seen",
                      [](const Call& a) { return entries(a[0]); });
  operations.add_tree("withvalues(d, v)",
                      "A view with the same keys, and the elements of `v` as their values",
                      [](const Call& a) { return with_values(a[0], a[1]); });
}

// One integer, or a struct of them.
Exprs positions_in(std::string_view operation, const Expr& given, Names& names) {
  if (!given.type().is_structure()) return {as_index(operation, "a position", given)};
  const auto* written = given.as<MakeStruct>();
  const Expr whole = written != nullptr ? given : names("positions", given);
  Exprs positions;
  for (std::size_t i = 0; i < given.type().fields().size(); ++i)
    positions.push_back(
        as_index(operation, "a position", written != nullptr ? written->values[i] : whole[i]));
  return positions;
}

Expr any_index(const Call& a, bool is_unchecked) {
  Names names;
  const Expr vector =
      a[1].as<MakeStruct>() != nullptr && a[2].as<MakeStruct>() != nullptr ? a[0] : names("v", a[0]);
  return names.in(make(
      Index{vector, positions_in("index", a[1], names), positions_in("index", a[2], names), is_unchecked}));
}

void declare_axes(Operations& operations) {
  operations.add_tree(
      "tabulate(extents, f: function)", "`f` of each list of indices within a struct of extents, in C order",
      [](const Call& a) {
        Names names;
        return names.in(tabulate(positions_in("tabulate", a[0], names), a.functions[0].apply));
      });
  operations.add_tree("index(v, extents, indices)",
                      "An element of `v`, read as an array of those extents in C order",
                      [](const Call& a) { return any_index(a, false); });
  operations.add_tree(
      "uncheckedindex(v, extents, indices)",
      "The same, but the extents must fill `v`, and an index outside its axis may give any element",
      [](const Call& a) { return any_index(a, true); });
  operations.add_tree("matmul(left, right, extents, strides)",
                      "Products of float matrices. It takes `{batches, rows, inner, columns}`, and three "
                      "strides of each operand",
                      [](const Call& a) {
                        Names names;
                        return names.in(make(MatMul{a[0], a[1], positions_in("matmul", a[2], names),
                                                    positions_in("matmul", a[3], names)}));
                      });
}

void declare_loops(Operations& operations) {
  operations.add_tree("for(v, builder, body: function)",
                      "Threads a builder through `body(builder, index, element)`",
                      [](const Call& a) { return for_each(a[0], a[1], a.functions[0]); });
  operations.add_tree("merge(builder, x)", "The builder with `x` merged in",
                      [](const Call& a) { return merge_lanes(a[0], a[1], a.fit); });
  operations.add_tree("result(builder)", "What a builder has built",
                      [](const Call& a) { return result(a[0]); });
  operations.add_tree("rangeiter(start, end, stride)", "Those `i64`s, as the input of a loop",
                      [](const Call& a) { return make(Range{a[0], a[1], a[2]}); });
  const auto add_iterator = [&](std::string_view name, std::string_view summary, Expr (*take)(const Expr&)) {
    operations.add_tree(fmt::format("{}(v)", name), summary, take);
    operations.add_tree(fmt::format("{}(v, start, end, stride)", name),
                        "The same, of the elements at those indices",
                        [take](const Call& a) { return take(strided(a[0], a[1], a[2], a[3])); });
  };
  add_iterator("iter", "`v`", itself);
  add_iterator("simditer", "Each whole group of four scalars, as a simd value", simd_groups);
  add_iterator("fringeiter", "The elements that `simditer` leaves", fringe);
  operations.add_tree("broadcast(x)", "A simd value with a scalar in every lane", broadcast);
}

}  // namespace

void declare_language(Operations& operations) {
  declare_operators(operations);
  declare_control(operations);
  declare_collections(operations);
  declare_loops(operations);
  declare_axes(operations);
}

}  // namespace spotweld::ir::ops
