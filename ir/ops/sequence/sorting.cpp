#include "ir/ops/sequence/sorting.h"

#include <functional>
#include <string_view>

#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

using Selection = std::function<Expr(const Expr& vector, const UnaryFunction& key)>;

// Gives `select` a key that it may work out many times.
Expr with_cheap_key(std::string_view operation, const Expr& vector, const UnaryFunction& key,
                    const Selection& select) {
  const Expr sample = key(variable("x", element_type(operation, "the input", vector)));
  expect_comparable(operation, sample.type(), sample.type());
  if (!traits(sample).has_loop && !traits(sample).may_fail) return select(vector, key);
  const Expr keyed = map(vector, [&](const Expr& x) { return tuple({key(x), x}); });
  return map(select(keyed, [](const Expr& pair) { return pair[0]; }),
             [](const Expr& pair) { return pair[1]; });
}

Expr sort_by_cheap_key(const Expr& vector, const UnaryFunction& key, Direction direction) {
  return sort(vector, [&](const Expr& left, const Expr& right) {
    return cast(ScalarKind::i32, comes_after(key(left), key(right), direction));
  });
}

// The {key, position} that is the `count`-th of a sample. At least `count` elements come no later, so none
// that does is wanted. Both `size` and `count` are atoms, and `0 < count <= size`.
Expr sampled_bound(const Expr& size, const Expr& count, const UnaryFunction& key_at,
                   const UnaryFunction& sort_pairs) {
  using enum ScalarKind;
  return let(
      "stride", cast(i64, unary(UnaryOp::sqrt, cast(f64, size) / cast(f64, count))), [&](const Expr& stride) {
        const Expr sample =
            map(make(Range{integer(0), size, stride}), [&](const Expr& i) { return tuple({key_at(i), i}); });
        return lookup(sort_pairs(sample), count - 1);
      });
}

// A tie is kept only up to the sampled position, so that equal keys are not all sorted.
Expr is_up_to(const Expr& order, const Expr& position, const Expr& bound) {
  return order < cast(ScalarKind::i32, position <= bound[1]);
}

Expr candidates(const Expr& vector, const Expr& count, const UnaryFunction& key, Direction direction) {
  Names names;
  const auto key_at = [&](const Expr& i) { return let("x", lookup(vector, i), key); };
  const auto sort_pairs = [&](const Expr& pairs) {
    return sort_by_cheap_key(pairs, [](const Expr& pair) { return pair[0]; }, direction);
  };
  const Expr size = names("size", length(vector));
  const Expr last = names("last", sampled_bound(size, count, key_at, sort_pairs));
  const auto keep = [&](const Expr& b, const Expr& i, const Expr& x) {
    return if_else(is_up_to(compare(key(x), last[0], direction), i, last), merge(b, x), b);
  };
  return names.in(result(for_each(vector, appender(vector.type().element()), keep)));
}

}  // namespace

Expr sort_by(const Expr& vector, const UnaryFunction& key, Direction direction) {
  return with_cheap_key("sortby", vector, key, [&](const Expr& rows, const UnaryFunction& cheap) {
    return sort_by_cheap_key(rows, cheap, direction);
  });
}

Expr top_k(const Expr& vector, const Expr& count, const UnaryFunction& key, Direction direction) {
  expect_integer("topk", "the count", count.type());
  return with_cheap_key("topk", vector, key, [&](const Expr& unnamed, const UnaryFunction& cheap) {
    Names names;
    const Expr rows = names("rows", unnamed);
    const Expr asked = names("asked", count);
    const Failure negative{ErrorCode::invalid_value, "topk", "cannot take {0} elements"};
    const Expr wanted = cast(ScalarKind::u64, check(asked >= 0, asked, negative, {asked}));
    const Expr size = names("count", cast(ScalarKind::i64, min(wanted, cast(ScalarKind::u64, length(rows)))));
    const Expr sorted = sort_by_cheap_key(candidates(rows, size, cheap, direction), cheap, direction);
    return names.in(slice(if_else(size > 0, sorted, rows), integer(0), size));
  });
}

BinaryFunction top_k_filter(const Expr& size, const Expr& count, const UnaryFunction& key_at,
                            const BinaryFunction& order) {
  const Expr last = sampled_bound(size, count, key_at, [&](const Expr& pairs) {
    return sort(pairs, [&](const Expr& x, const Expr& y) { return order(x[0], y[0]); });
  });
  return [=](const Expr& key, const Expr& position) { return is_up_to(order(key, last[0]), position, last); };
}

void declare_sorting(Operations& operations) {
  using enum Direction;
  const auto sorting = [](Direction direction) {
    return [=](const Call& a) { return sort_by(a[0], a.functions[0], direction); };
  };
  const auto first = [](Direction direction) {
    return [=](const Call& a) { return top_k(a[0], a[1], a.functions[0], direction); };
  };
  operations.add_tree("sortby(v, key: function)", "The elements by ascending key", sorting(ascending));
  operations.add_tree("sortbydesc(v, key: function)", "The elements by descending key", sorting(descending));
  operations.add_tree("bottomk(v, k, key: function)", "The first `k` of `sortby`, or all if there are fewer",
                      first(ascending));
  operations.add_tree("topk(v, k, key: function)", "The first `k` of `sortbydesc`, or all if there are fewer",
                      first(descending));
  operations.add("argsort(v, order: ascending|descending)", "The positions that sort `v`", [](const Call& a) {
    const Expr numbered = map_with_index(a[0], [](const Expr& i, const Expr& x) { return tuple({x, i}); });
    const Expr sorted = sort_by(
        numbered, [](const Expr& pair) { return pair[0]; },
        a.chooses("order", "descending") ? descending : ascending);
    return map(sorted, [](const Expr& pair) { return pair[1]; });
  });
}

}  // namespace spotweld::ir::ops
