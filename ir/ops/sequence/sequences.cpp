#include "ir/ops/sequence/sequences.h"

#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/iterators.h"
#include "ir/ops/sequence/stored_gather.h"

namespace spotweld::ir::ops {

Expr filter(const Expr& vector, const UnaryFunction& keep) {
  const Expr kept = appender(element_type("filter", "the input", vector));
  return result(for_each(vector, kept, [&](const Expr& builder, const Expr& /*index*/, const Expr& element) {
    return if_else(is_true("filter", keep(element)), merge(builder, element), builder);
  }));
}

Expr gather(const Expr& vector, const Expr& indices) {
  element_type("gather", "the input", vector);
  expect_integer("gather", "an index", element_type("gather", "the indices", indices));
  if (const std::optional<Expr> stored = gather_stored(vector, indices, gather)) return *stored;
  return map(indices, [&](const Expr& index) {
    const Failure failure{ErrorCode::out_of_range, "gather",
                          "entry {position} is {0}, but the vector has length {1}"};
    return lookup(vector, check(is_within(index, length(vector)), cast(ScalarKind::i64, index), failure,
                                {index, length(vector)}));
  });
}

Expr reduce(const Expr& vector, const Combiner& combiner) {
  const Type& element = element_type("reduce", "the input", vector);
  return collect(vector, merger(element, combiner_for(combiner, element)));
}

Expr scan(const Expr& vector, const Combiner& combiner) {
  const Type& element = element_type("scan", "the input", vector);
  return collect(vector, scanner(element, combiner_for(combiner, element)));
}

namespace {

// In Weld, `map` is a macro over `merge`, so it too takes a simd value apart.
Expr map_lanes(const Call& a) {
  const Expr mapped = map(a[0], a.functions[0]);
  const Type& element = mapped.type().element();
  if (!has_lanes(element)) return mapped;
  return result(
      for_each(mapped, appender(lane_of(variable("x", element), 0).type()),
               [&](const Expr& b, const Expr&, const Expr& x) { return merge_lanes(b, x, a.fit); }));
}

Expr gather_any(const Expr& vector, const Expr& at) {
  return at.type().is_vector() ? gather(vector, at) : lookup(vector, as_index("gather", "the index", at));
}

Expr enumerate(const Expr& vector) {
  return map_with_index(vector,
                        [](const Expr& index, const Expr& element) { return tuple({index, element}); });
}

Expr explode(const Expr& rows) {
  const Type& row = element_type("explode", "the input", rows);
  const Type element = element_type("explode", "a row", variable("row", row));
  const auto add_row = [](const Expr& pairs, const Expr& index, const Expr& one) {
    return for_each(one, pairs,
                    [&](const Expr& b, const Expr&, const Expr& x) { return merge(b, tuple({index, x})); });
  };
  return result(for_each(rows, appender(Type::structure({ScalarKind::i64, element})), add_row));
}

Expr iota(const Expr& count) { return map(range(as_index("iota", "the count", count)), std::identity()); }

Expr compress(const Expr& vector, const Expr& mask) {
  const Expr kept = filter(zip({vector, mask}), [](const Expr& pair) { return field(pair, 1); });
  return map(kept, [](const Expr& pair) { return field(pair, 0); });
}

Expr nonzero_positions(const Expr& vector) {
  element_type("flatnonzero", "the input", vector);
  return result(for_each(vector, appender(ScalarKind::i64), [](const Expr& b, const Expr& i, const Expr& x) {
    return if_else(is_true("flatnonzero", lifted_cast(ScalarKind::boolean, x)), merge(b, i), b);
  }));
}

Expr keyed_values(std::string_view operation, const Expr& indices, const Expr& values) {
  return map(zip({indices, values}), [&](const Expr& pair) {
    return tuple({as_index(operation, "an index", field(pair, 0)), field(pair, 1)});
  });
}

Expr reduce_by_index(const Call& a) {
  const Combiner combiner = a.combiner(element_type("reduce_by_index", "the input", a[0]));
  return collect(keyed_values("reduce_by_index", a[1], a[2]), vecmerger(a[0], combiner));
}

Expr partition_by_index(const Expr& indices, const Expr& values, const Expr& groups) {
  const Expr keyed = keyed_values("partition", indices, values);
  return collect(keyed,
                 partitioner(values.type().element(), as_index("partition", "the number of groups", groups)));
}

}  // namespace

void declare_sequences(Operations& operations) {
  operations.add_tree("map(v, f: function)", "`f` of each element", map_lanes);
  operations.add_tree("filter(v, keep: function)",
                      "The elements for which `keep` is true, and not false or null", filter);
  operations.add_tree("flatten(v)", "The elements of a vector of vectors", flatten);
  operations.add_tree("gather(v, indices)",
                      "The elements at integers of any type, or at one. One outside `v` is an error",
                      gather_any);
  operations.add_tree("compress(v, mask)", "The elements at which `mask` is true", compress);
  operations.add_tree("flatnonzero(v)", "The positions of the elements that are neither zero nor null",
                      nonzero_positions);
  operations.add_tree("enumerate(v)", "`{index, element}` for each element", enumerate);
  operations.add_tree("explode(rows)", "`{row's index, element}` for each element of a vector of vectors",
                      explode);
  operations.add_tree("iota(count)", "The `i64`s from 0 up to `count`", iota);
  operations.add_tree("reduce_by_index(initial, indices, values, op: combiner)",
                      "`initial`, with each value combined into the element at its index", reduce_by_index);
  operations.add_tree("partition(indices, values, groups)",
                      "A vector for each of `groups` indices, of the values that have that index, in order",
                      partition_by_index);
}

}  // namespace spotweld::ir::ops
