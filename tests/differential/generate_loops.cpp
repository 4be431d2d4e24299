#include <algorithm>

#include "ir/core/traverse.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

using namespace ir;

// The result of `fresh`, which is a new builder or a struct of them, once values have been merged.
Expr Generator::built(const Expr& fresh, int depth) {
  const auto branched = [&] {
    return result(
        make(If{condition(0), {{}, loop(fresh, depth - 1)}, {{}, merges(refresh(fresh), depth - 1)}}));
  };
  return choose({
      {16, [&] { return result(loop(fresh, depth)); }},
      {2, [&] { return result(loop(tuple({fresh, some_builder()}), depth))[0]; }},
      {2, [&] { return result(loop(merges(fresh, depth - 1), depth)); }},
      {2, [&] { return result(merges(loop(fresh, depth), depth - 1)); }},
      {1, branched},
  });
}

Expr Generator::some_builder() {
  const Type flat = some_type(0);
  return choose({
      {3, [&] { return appender(some_type(1)); }},
      {5, [&] { return merger(flat, any_combiner(flat)); }},
      {1, [&] { return scanner(flat, any_combiner(flat)); }},
      {1, [&] { return indexed_builder(flat, any_combiner(flat)); }},
      {1, [&] { return partitioner(flat, group_count()); }},
      {1,
       [&] {
         const Type key = some_type(1);
         return dictmerger(key, flat, any_combiner(flat));
       }},
      {1, [&] { return groupmerger(some_type(1), flat); }},
      {3, [&] { return tuple({some_builder(), some_builder()}); }},
  });
}

Expr Generator::indexed_builder(const Type& element, const Combiner& chosen) {
  return vecmerger(mapped(range(group_count()), [&] { return exact(leaf(element), chosen); }), chosen);
}

// At least `kGroups`.
Expr Generator::group_count() {
  return chance_.one_in(4) ? position(integer(60), 0) + kGroups : integer(kGroups);
}

Expr Generator::loop(const Expr& builder, int depth) {
  --loops_left_;
  const Expr input = loop_input(depth - 1);
  const auto body = [&](const Expr& b, const Expr& i, const Expr& x) {
    return within(chance_.one_in(2) ? Exprs{i, x} : Exprs{x}, true, [&] { return merges(b, depth - 1); });
  };
  const auto is_range = [](const Expr& part) { return part.as<Range>() != nullptr; };
  if (std::ranges::any_of(loop_inputs(input), is_range) || !chance_.one_in(is_atom(input) ? 2 : 5))
    return for_each(input, builder, body);
  return let("walked", input, [&](const Expr& walked) {
    const Expr size = length(walked);
    const Expr end = dares(4) ? size + 1 : size - chance_.below(2);
    const Expr last = dares(4) ? size : size - 1;
    const auto steps =
        chance_.pick<Expr>({walked, walked, range(size), make(Range{integer(1), end, integer(2)}),
                            make(Range{last, integer(-1), integer(-1)})});
    return for_each(steps, builder, [&](const Expr& b, const Expr& i, const Expr& x) {
      return walking({walked, steps.is(walked) ? i : x}, [&] { return body(b, i, x); });
    });
  });
}

Expr Generator::loop_input(int depth) {
  const auto column = [&] {
    const Expr whole = chance_.pick(columns_);
    if (!may_loop() || !chance_.one_in(3)) return whole;
    return mapped(whole, [&] { return value(some_type(0), 1); });
  };
  const auto strided = [&] {
    const Expr stride = dares(4) ? leaf(kIndex) % 3 : integer(chance_.pick<std::int64_t>({-2, -1, 1, 3}));
    return make(Range{position(integer(20), 0), integer(chance_.below(20)), stride});
  };
  const auto of_any_lengths = [&] { return zip({some_vector(depth), some_vector(0)}); };
  return choose({
      {when(depth > 0 && may_loop(), 16), [&] { return vector(some_type(1), depth); }},
      {10, [&] { return some_vector(0); }},
      {when(loops_ == 0, 6), [&] { return zip({column(), column()}); }},
      {when(loops_ == 0, 1), [&] { return zip({column(), range(length(columns_[0])), column()}); }},
      {when(is_reckless_, 1), of_any_lengths},
      {2, [&] { return range(position(integer(loops_ == 0 ? 100 : 6), 0)); }},
      {1, strided},
  });
}

// Code that takes `builder`, and gives it back with any number of values merged.
Expr Generator::merges(const Expr& builder, int depth) {
  const auto again = [&](const Expr& b) { return merges(b, depth - 1); };
  const auto branched = [&](const Expr& b) {
    return make(If{condition(depth - 1), {{}, merges(b, depth)}, {{}, chance_.one_in(3) ? again(b) : b}});
  };
  const auto directly = [&] {
    if (const BuilderType* type = as_builder(builder.type())) return merge(builder, merged(*type, depth));
    return let("builders", builder,
               [&](const Expr& both) { return tuple({merges(both[0], depth), merges(both[1], depth)}); });
  };
  return choose({
      {14, directly},
      {depth > 0 ? 5 : 2, [&] { return let("builder", builder, branched); }},
      {when(depth > 0, 2), [&] { return again(again(builder)); }},
      {when(depth > 0 && may_loop(), 3), [&] { return loop(builder, depth); }},
      {when(depth > 0, 2),
       [&] { return bound(anything(depth - 1), [&](const Expr&) { return again(builder); }); }},
      {when(depth > 0, 1), [&] { return counted_loop(builder, again); }},
  });
}

Expr Generator::merged(const BuilderType& type, int depth) {
  const Expr any = value(type.value, std::max(depth, 1));
  const Expr payload = combines(type.kind) ? exact(any, type.combiner) : any;
  if (!type.is_keyed()) return payload;
  if (has_key_type(type.kind)) return tuple({value(type.key, depth - 1), payload});
  const Expr key = position(integer(dares(4) ? kGroups + 1 : kGroups), depth - 1);
  return tuple({dares(12) ? key - 1 : key, payload});
}

}  // namespace spotweld::testing
