#include "ir/ops/sequence/iterators.h"

#include <algorithm>
#include <utility>

#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

constexpr auto kLanes = static_cast<std::int64_t>(kSimdLanes);

}  // namespace

Expr strided(const Expr& vector, const Expr& start, const Expr& end, const Expr& stride) {
  element_type("iter", "the input", vector);
  for (const Expr& bound : {start, end, stride}) {
    if (bound.type() != ScalarKind::i64)
      type_error("iter", "a bound is " + bound.type().to_string() + ", but must be i64");
  }
  Names names;
  const Expr data = names("data", vector);
  const Expr first = names("start", start);
  const Expr last = names("end", end);
  const Expr step = names("stride", stride);
  const Expr size = names("size", length(data));
  const Expr fits = if_else(step > 0, (first >= 0) & (first <= last) & (last <= size),
                            (step < 0) & (last >= -1) & (last <= first) & (first < size));
  const Failure outside{ErrorCode::out_of_range, "iter",
                        "cannot step from {0} to {1} by {2} in a vector of length {3}"};
  const Expr from = names("from", check(fits, first, outside, {first, last, step, size}));
  if (literal_value(step) == Scalar::of(std::int64_t{1})) return names.in(slice(data, from, last - from));
  return names.in(map(make(Range{from, last, step}), [&](const Expr& index) { return lookup(data, index); }));
}

Expr simd_groups(const Expr& vector) {
  if (!element_type("simditer", "the input", vector).is_scalar())
    type_error("simditer", "the input is " + vector.type().to_string() + ", but must hold scalars");
  return let("data", vector, [](const Expr& data) {
    return map(range(length(data) / kLanes), [&](const Expr& group) {
      Exprs lanes;
      for (std::int64_t lane = 0; lane < kLanes; ++lane) lanes.push_back(lookup(data, group * kLanes + lane));
      return as(Type::simd(data.type().element().scalar()), tuple(std::move(lanes)));
    });
  });
}

Expr fringe(const Expr& vector) {
  element_type("fringeiter", "the input", vector);
  return let("data", vector,
             [](const Expr& data) { return slice(data, length(data) / kLanes * kLanes, integer(kLanes)); });
}

bool has_lanes(const Type& type) {
  return type.is_simd() || (type.is_structure() && std::ranges::any_of(type.fields(), has_lanes));
}

Expr lane_of(const Expr& value, std::size_t lane) {
  const Type& type = value.type();
  if (type.is_simd()) return as_stored(value)[lane];
  if (!has_lanes(type)) return value;
  Exprs fields;
  for (std::size_t i = 0; i < type.fields().size(); ++i) fields.push_back(lane_of(value[i], lane));
  const Expr plain = tuple(std::move(fields));
  return as(Type::structure(plain.type().fields(), type.field_names()), plain);
}

Expr merge_lanes(const Expr& builder, const Expr& value, const Fit& fit) {
  const BuilderType* type = as_builder(builder.type());
  if (type == nullptr) return merge(builder, value);
  const Type wanted = type->merged();
  if (!has_lanes(value.type()) || has_lanes(wanted)) return merge(builder, fit(value, wanted));

  Names names;
  Expr merged = names("b", builder);
  const Expr lanes = names("lanes", value);
  for (std::size_t lane = 0; lane < kSimdLanes; ++lane)
    merged = merge(merged, fit(lane_of(lanes, lane), wanted));
  return names.in(merged);
}

}  // namespace spotweld::ir::ops
