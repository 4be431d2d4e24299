#include "ir/ops/basic/loops.h"

#include <fmt/format.h>

namespace spotweld::ir::ops {
namespace {

// The builder's type is known only once `function` has been called, so this cannot use `for_each`.
Expr merge_each(const Expr& vector, const BinaryFunction& function, const UnaryFunction& builder_for) {
  Exprs inputs = loop_inputs(vector);
  Exprs parameters = loop_parameters(inputs, ScalarKind::boolean);
  const Expr value = function(parameters[1], loop_element(parameters));
  const Expr builder = builder_for(value);
  parameters[0] = variable("b", builder.type());
  const Expr body = merge(parameters[0], value);
  return result(make(For{std::move(inputs), builder, {std::move(parameters), body}}));
}

}  // namespace

Expr map(const Expr& vector, const UnaryFunction& function) {
  return map_with_index(vector,
                        [&](const Expr& /*index*/, const Expr& element) { return function(element); });
}

Expr map_with_index(const Expr& vector, const BinaryFunction& function) {
  element_type("map", "the input", vector);
  return merge_each(vector, function, [](const Expr& mapped) { return appender(mapped.type()); });
}

Expr partition(const Expr& vector, const BinaryFunction& keyed, const Expr& count) {
  return merge_each(vector, keyed, [&](const Expr& entry) { return partitioner(entry[1].type(), count); });
}

Expr flatten(const Expr& vectors) {
  const Type& inner = element_type("flatten", "the input", vectors);
  if (!inner.is_vector())
    type_error("flatten", "the input is " + vectors.type().to_string() + ", but must hold vectors");
  return result(
      for_each(vectors, appender(inner.element()),
               [](const Expr& outer, const Expr&, const Expr& vector) { return merge_all(vector, outer); }));
}

Expr merge_all(const Expr& vector, const Expr& builder) {
  return for_each(vector, builder, [](const Expr& b, const Expr&, const Expr& x) { return merge(b, x); });
}

Expr collect(const Expr& vector, const Expr& builder) { return result(merge_all(vector, builder)); }

Expr count_if(const Expr& vector, const UnaryFunction& holds) {
  const auto step = [&](const Expr& b, const Expr&, const Expr& x) {
    return merge(b, cast(ScalarKind::i64, holds(x)));
  };
  return result(for_each(vector, merger(ScalarKind::i64, BinaryOp::add), step));
}

Expr key_set(const Expr& keys) {
  const Expr nothing = tuple({});
  const Expr set = dictmerger(keys.type().element(), nothing.type(), BinaryOp::add);
  return result(for_each(keys, set, [&](const Expr& b, const Expr&, const Expr& key) {
    return merge(b, tuple({key, nothing}));
  }));
}

Expr first_failing(const Expr& low, const Expr& high, const UnaryFunction& holds) {
  const auto halve = [&](const Expr& bounds) {
    Names names;
    const Expr middle = names("middle", (bounds[0] + bounds[1]) >> 1);
    const Expr half =
        names("half", if_else(holds(middle), tuple({middle + 1, bounds[1]}), tuple({bounds[0], middle})));
    return names.in(tuple({half, half[0] < half[1]}));
  };
  return let("bounds", tuple({low, high}), [&](const Expr& bounds) {
    return if_else(bounds[0] < bounds[1], iterate(bounds, halve), bounds)[0];
  });
}

Expr in_one_task(const Expr& builder, const UnaryFunction& fill) {
  return for_each(range(integer(1)), builder,
                  [&](const Expr& b, const Expr&, const Expr&) { return fill(b); });
}

void expect_integer(std::string_view operation, std::string_view role, const Type& type) {
  if (!type.is_scalar() || !is_integer(type.scalar())) {
    type_error(operation, fmt::format("{} must be an integer, not {}", role, type.to_string()));
  }
}

Expr as_positions(std::string_view operation, std::string_view role, const Expr& vector) {
  const Type& type = element_type(operation, role, vector);
  expect_integer(operation, fmt::format("each of {}", role), type);
  if (type == ScalarKind::i32 || type == ScalarKind::i64) return vector;
  return map(vector, [](const Expr& x) { return cast(ScalarKind::i64, x); });
}

Expr validated(const Expr& validation, const Expr& value) { return tuple({validation, value})[1]; }

Expr is_within(const Expr& index, const Expr& limit) {
  return cast(ScalarKind::u64, index) < cast(ScalarKind::u64, limit);
}

Expr is_nan(const Expr& number) { return binary(BinaryOp::not_equal, number, number); }

}  // namespace spotweld::ir::ops
