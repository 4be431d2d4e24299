#include "ir/ops/sequence/sequences.h"

#include <functional>

#include <fmt/format.h>

#include <spotweld/sequences.h>

#include "bindings/cpp/operands.h"
#include "bindings/cpp/tracing.h"
#include "ir/ops/ranges/crop_ranges.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/aggregates.h"
#include "ir/ops/sequence/sorting.h"

namespace spotweld::detail {
namespace {

using ir::Expr;
namespace ops = ir::ops;

ops::Direction direction_of(SortOrder order) {
  return order == SortOrder::ascending ? ops::Direction::ascending : ops::Direction::descending;
}

ir::Combiner for_elements(std::string_view operation, const AnyCombiner& combiner, const AnyLazy& array) {
  return untyped(operation, combiner, element_type(operation, "the input", unwrap(array)));
}

Expr as_index(std::string_view operation, std::string_view role, const Expr& number) {
  ops::expect_integer(operation, role, number.type());
  return ops::saturated_i64(number);
}

Expr keyed_values(std::string_view operation, const AnyLazy& indices, const AnyLazy& values) {
  return ops::map(ir::zip({unwrap(indices), unwrap(values)}), [&](const Expr& pair) {
    return ir::tuple({as_index(operation, "an index", field(pair, 0)), field(pair, 1)});
  });
}

}  // namespace

AnyLazy map(const AnyLazy& array, const Traced& function) {
  return wrap(ops::map(unwrap(array), untyped(function)));
}
AnyLazy filter(const AnyLazy& array, const Traced& keep) {
  return wrap(ops::filter(unwrap(array), untyped(keep)));
}
AnyLazy iterate(const AnyLazy& initial, const Traced& step) {
  const Type outcome = Type::structure({initial.type(), ScalarKind::boolean});
  return wrap(ir::iterate(
      unwrap(initial), [&](const Expr& state) { return conform("iterate", untyped(step)(state), outcome); }));
}
AnyLazy zip(const std::vector<AnyLazy>& arrays) { return wrap(ir::zip(unwrap(arrays))); }
AnyLazy flatten(const AnyLazy& arrays) { return wrap(ops::flatten(unwrap(arrays))); }
AnyLazy segments(const AnyLazy& offsets, const AnyLazy& values) {
  return wrap(ir::segments(ops::as_positions("segments", "the offsets", unwrap(offsets)), unwrap(values)));
}
AnyLazy size(const AnyLazy& array) { return wrap(ir::length(unwrap(array))); }
AnyLazy reduce(const AnyLazy& array, const AnyCombiner& combiner) {
  return wrap(ops::reduce(unwrap(array), for_elements("reduce", combiner, array)));
}
AnyLazy scan(const AnyLazy& array, const AnyCombiner& combiner) {
  return wrap(ops::scan(unwrap(array), for_elements("scan", combiner, array)));
}
AnyLazy enumerate(const AnyLazy& array) {
  return wrap(ops::map_with_index(
      unwrap(array), [](const Expr& index, const Expr& element) { return ir::tuple({index, element}); }));
}

AnyLazy count(const AnyLazy& array) {
  return wrap(ops::count_if(unwrap(spotweld::cast(ScalarKind::boolean, array)),
                            [](const Expr& x) { return ops::is_true("count", x); }));
}

AnyLazy mean(const AnyLazy& array) { return wrap(ops::mean(unwrap(array))); }

AnyLazy argmin(const AnyLazy& array) { return wrap(ops::argmin(unwrap(array))); }
AnyLazy argmax(const AnyLazy& array) { return wrap(ops::argmax(unwrap(array))); }

AnyLazy sort_by(const AnyLazy& array, const Traced& key, SortOrder order) {
  return wrap(ops::sort_by(unwrap(array), untyped(key), direction_of(order)));
}

AnyLazy top_k_by(const AnyLazy& array, const AnyLazy& count, const Traced& key, SortOrder order) {
  return wrap(ops::top_k(unwrap(array), unwrap(count), untyped(key), direction_of(order)));
}

AnyLazy concat(const std::vector<AnyLazy>& arrays) {
  Type element = element_type("concat", "the input", unwrap(arrays.front()));
  std::vector<Value> in_memory;
  for (const AnyLazy& array : arrays) {
    if (array.type() != arrays.front().type()) {
      ir::type_error("concat", fmt::format("the arrays are {} and {}", arrays.front().type().to_string(),
                                           array.type().to_string()));
    }
    element = ops::common_type(element, array.type().element()).value();  // Which drops origins that differ.
    if (const auto data = held_data(array)) in_memory.push_back(*data);
  }
  if (in_memory.size() == arrays.size()) return AnyLazy(Value::chain(element, in_memory));
  Expr builder = ir::appender(element);
  for (const AnyLazy& array : arrays) builder = ops::merge_all(unwrap(array), builder);
  return wrap(ir::result(builder));
}

AnyLazy gather(const AnyLazy& array, const AnyLazy& indices) {
  if (indices.type().is_vector()) return wrap(ops::gather(unwrap(array), unwrap(indices)));
  return wrap(ir::lookup(unwrap(array), as_index("gather", "the index", unwrap(indices))));
}

AnyLazy slice(const AnyLazy& array, const AnyLazy& start, const AnyLazy& size) {
  return wrap(ir::slice(unwrap(array), as_index("slice", "the start", unwrap(start)),
                        as_index("slice", "the size", unwrap(size))));
}

AnyLazy iota(const AnyLazy& count) {
  return wrap(ops::map(ir::range(as_index("iota", "the count", unwrap(count))), std::identity()));
}

AnyLazy reduce_by_key(const AnyLazy& keys, const AnyLazy& values, const AnyCombiner& combiner) {
  return wrap(ops::reduce_by_key(ir::zip({unwrap(keys), unwrap(values)}),
                                 for_elements("reduce_by_key", combiner, values)));
}

AnyLazy reduce_by_index(const AnyLazy& initial, const AnyLazy& indices, const AnyLazy& values,
                        const AnyCombiner& combiner) {
  return wrap(
      ops::collect(keyed_values("reduce_by_index", indices, values),
                   ir::vecmerger(unwrap(initial), for_elements("reduce_by_index", combiner, initial))));
}

AnyLazy partition(const AnyLazy& indices, const AnyLazy& values, const AnyLazy& groups) {
  const Expr keyed = keyed_values("partition", indices, values);
  return wrap(
      ops::collect(keyed, ir::partitioner(values.type().element(),
                                          as_index("partition", "the number of groups", unwrap(groups)))));
}

void expect_fields(const AnyLazy& element, std::size_t count) {
  if (element.type().is_structure() && element.type().fields().size() == count) return;
  ir::type_error("function",
                 fmt::format("it takes {} values, but an element is {}", count, element.type().to_string()));
}

}  // namespace spotweld::detail
