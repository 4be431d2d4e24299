#include <algorithm>
#include <utility>

#include "ir/core/traverse.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

using namespace ir;

Expr Generator::vector(const Type& element, int depth) {
  if (depth <= 0 || !may_loop()) return leaf(Type::vector(element));
  const auto same = [&] { return vector(element, depth - 1); };
  const auto filtered = [&] {
    --loops_left_;
    const Expr input = same();
    return ops::filter(input, function_of(element, [&] { return condition(chance_.one_in(3) ? 1 : 0); }));
  };
  const auto partitioned = [&] { return built(partitioner(element.element(), group_count()), depth); };
  const auto grouped = [&] { return entries(dictionary(element.fields()[0], element.fields()[1], depth)); };
  const bool is_pair =
      element.is_structure() && element.fields().size() == 2 && element.field_names().empty();
  return choose({
      {8,
       [&] { return mapped(loop_input(depth - 1), [&] { return value(element, std::max(depth - 1, 1)); }); }},
      {8, [&] { return built(appender(element), depth); }},
      {10, filtered},
      {when(has_axes_, 20), [&] { return array(element, depth); }},
      {when(has_axes_ && loops_ == 0, 4),
       [&] { return ops::map(array_program(depth), [&](const Expr& x) { return derived(x, element, 0); }); }},
      {when(has_axes_, 6),
       [&] { return ops::map(matrix_product(), [&](const Expr& x) { return derived(x, element, 0); }); }},
      {1, [&] { return ops::flatten(vector(Type::vector(element), depth - 1)); }},
      {2, [&] { return sliced(same()); }},
      {2, [&] { return sorted(same()); }},
      {when(is_flat(element), 3), [&] { return built(scanner(element, combiner(element)), depth); }},
      {when(is_flat(element), 3), [&] { return built(indexed_builder(element, combiner(element)), depth); }},
      {when(element.is_vector(), 6), [&] { return segmented(vector(element.element(), depth - 1)); }},
      {when(element.is_vector() && is_flat(element.element()), 10), partitioned},
      {when(is_pair, 6), [&] { return zipped(element, depth); }},
      {when(is_pair && !holds(element, Type::Kind::dictionary), 5), grouped},
  });
}

Expr Generator::some_vector(int depth) {
  if (depth > 0 && may_loop() && !chance_.one_in(4)) return vector(some_type(1), depth);
  return known(&Type::is_vector, loops_ == 0).value();
}

Expr Generator::mapped(const Expr& input, const Code& element) {
  --loops_left_;
  return ops::map_with_index(input, [&](const Expr& i, const Expr& x) {
    const auto body = [&] { return within(chance_.one_in(2) ? Exprs{i, x} : Exprs{x}, true, element); };
    return is_atom(input) && chance_.one_in(2) ? walking({input, i}, body) : body();
  });
}

// Each call gives a copy of one piece of code, which runs in a loop and never fails.
UnaryFunction Generator::function_of(const Type& parameter, const Code& body) {
  const bool was_reckless = std::exchange(is_reckless_, false);
  const Expr given = variable("given", parameter);
  const Expr code = within({given}, true, body);
  is_reckless_ = was_reckless;
  return [=](const Expr& argument) {
    return let("given", argument, [&](const Expr& named) { return refresh(code, {{given, named}}); });
  };
}

Expr Generator::sliced(const Expr& whole) {
  return bound(whole, [&](const Expr& named) {
    const Expr start = dares(2) ? leaf(kIndex) : position(length(named) + 1, 1);
    return slice(named, start, dares(4) ? leaf(kIndex) : position(integer(200), 1));
  });
}

Expr Generator::sorted(const Expr& unsorted) {
  --loops_left_;
  const Type& element = unsorted.type().element();
  const bool is_by_library = chance_.one_in(2);
  const Type type = is_by_library ? some_type(1) : chance_.integer_kind();
  const UnaryFunction key = function_of(element, [&] { return derived(scope_.back().path, type, 1); });
  const auto direction = chance_.one_in(2) ? ops::Direction::ascending : ops::Direction::descending;
  if (is_by_library && chance_.one_in(3))
    return ops::top_k(unsorted, position(integer(12), 0), key, direction);
  if (is_by_library) return ops::sort_by(unsorted, key, direction);
  // Only whether the order is positive may matter.
  const bool gives_negatives = chance_.one_in(2);
  return sort(unsorted, [&](const Expr& left, const Expr& right) {
    Names names;
    const Exprs keys = {names("key", key(left)), names("key", key(right))};
    const Expr after = cast(ScalarKind::i32, keys[0] > keys[1]);
    return names.in(gives_negatives ? after * 7 - cast(ScalarKind::i32, keys[0] < keys[1]) : after);
  });
}

Expr Generator::zipped(const Type& pair, int depth) {
  const Type& second = pair.fields()[1];
  return bound(vector(pair.fields()[0], depth - 1), [&](const Expr& first) {
    return zip(
        {first, dares(4) ? vector(second, 1) : mapped(first, [&] { return value(second, depth - 1); })});
  });
}

Expr Generator::segmented(const Expr& values) {
  return let("values", values, [&](const Expr& named) {
    const ScalarKind width = chance_.one_in(2) ? ScalarKind::i32 : kIndex;
    const std::int64_t step = chance_.below(12);
    const Expr limit = dares(4) ? length(named) + 1 : length(named);
    const Expr offsets = ops::map(range(integer(1 + chance_.below(9))),
                                  [&](const Expr& i) { return cast(width, min(i * i * step, limit)); });
    return segments(offsets, named);
  });
}

Expr Generator::dictionary(const Type& key, const Type& values, int depth) {
  const auto revalued = [&] {
    return let("keys", dictionary(key, chance_.kind(), depth - 1), [&](const Expr& keys) {
      return with_values(keys, mapped(entries(keys), [&] { return value(values, depth - 1); }));
    });
  };
  return choose({
      {when(is_flat(values), 8), [&] { return built(dictmerger(key, values, combiner(values)), depth); }},
      {when(values.is_vector(), 8), [&] { return built(groupmerger(key, values.element()), depth); }},
      {1, revalued},
  });
}

}  // namespace spotweld::testing
