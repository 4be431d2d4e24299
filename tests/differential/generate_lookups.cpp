// Code that is safe only where it stands, which tempts a pass to move it or to drop its check. Where the
// generator dares, it writes the near misses too.

#include <utility>

#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/sequence/sequences.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

using namespace ir;

Expr Generator::element_of(const Type& type, int depth) {
  const auto stored = known([&](const Type& other) { return other == Type::vector(type); }, true);
  return let("table", stored ? *stored : vector(type, depth), [&](const Expr& table) {
    const Expr size = length(table);
    if (chance_.one_in(2)) {
      const Expr found = lookup(table, chance_.one_in(3) ? size - 1 : position(size, depth));
      return dares(3) ? found : if_else(size > 0, found, leaf(type));
    }
    return let("index", value(kIndex, depth), [&](const Expr& index) {
      const Expr lower = dares(6) ? index >= -1 : index >= 0;
      const Expr upper = dares(6) ? index <= size : index < size;
      const auto is_inside = chance_.pick<Expr>(
          {logical_and(lower, upper), upper & lower, dares(3) ? upper : ops::is_within(index, size)});
      const Expr found = lookup(table, index);
      const Expr otherwise = leaf(type);
      return chance_.one_in(4) ? if_else(unary(UnaryOp::invert, is_inside), otherwise, found)
                               : if_else(is_inside, found, otherwise);
    });
  });
}

Expr Generator::walking(const Walk& walk, const Code& body) {
  walks_.push_back(walk);
  Expr made = body();
  walks_.pop_back();
  return made;
}

// Reads a vector near the index of a loop that walks it.
Expr Generator::neighbour(const Type& type, int depth) {
  const Walk walk = chance_.pick(walks_);
  const Expr& i = walk.index;
  const Expr size = length(walk.vector);
  const Expr any = leaf(kIndex);
  const auto read = [&](const Expr& table, const Expr& index) {
    return derived(lookup(table, index), type, depth);
  };
  const auto guarded = [&](const Expr& guard, const Expr& table, const Expr& index) {
    return make(If{guard, {{}, read(table, index)}, {{}, leaf(type)}});
  };
  const auto unguarded = [&](const Exprs& indices) { return read(walk.vector, chance_.pick(indices)); };
  const auto of_another = [&] {
    const Expr other = known(&Type::is_vector, true).value();
    return dares(2) ? read(other, i) : guarded(i < length(other), other, i);
  };
  const auto near_miss = [&] {
    return unguarded({i + 1, i + 1, i - 1, size - i, min(i + 1, size), any % size, min(any, size - 1), i * 2,
                      any & size, cast(kIndex, cast(ScalarKind::i8, i)), unary(UnaryOp::abs, any) % size,
                      max(any, 0)});
  };
  return choose({
      {6,
       [&] {
         return unguarded({i, i, size - 1 - i, i / 2, min(i + 1, size - 1), max(i - 1, 0), integer(0),
                           size - 1, (i + 3) % size, any & i, max(min(any, size - 1), 0)});
       }},
      {2, [&] { return guarded(dares(3) ? i + 1 <= size : i + 1 < size, walk.vector, i + 1); }},
      {2, [&] { return guarded(i > 0, walk.vector, dares(3) ? i - 2 : i - 1); }},
      // The sum may wrap, so the guard says less than it seems to.
      {when(is_reckless_, 1),
       [&] { return guarded(logical_and(any >= 0, any + 1 < size), walk.vector, any); }},
      {2, of_another},
      {when(has_axes_, 30), [&] { return derived(run_position(i), type, depth); }},
      {when(is_reckless_, 12), near_miss},
  });
}

// Code that reads nothing of the innermost loop. Some would fail if that loop were empty, or if it ran in
// rounds that do not reach it.
Expr Generator::invariant(const Type& type, int depth) {
  const Expr varies = condition(0);
  const Expr otherwise = leaf(type);
  const std::vector<Walk> walks = std::exchange(walks_, {});
  const std::vector<Name> inner = scope_;
  std::erase_if(scope_, [&](const Name& name) { return name.loops >= loops_; });
  const auto needs_elements = [&](const Expr& table) {
    const Expr risky = chance_.one_in(2) ? lookup(table, integer(0)) : integer(100) / length(table);
    return derived(risky, type, depth - 1);
  };
  const auto guarded = [&] {
    const Expr table = known(&Type::is_vector, true).value();
    return if_else(varies & (length(table) > 0), needs_elements(table), otherwise);
  };
  const Expr made = choose({
      {2, [&] { return shaped(type, depth); }},
      {when(may_loop(), 2), [&] { return derived(built(some_builder(), 1), type, depth - 1); }},
      {2, guarded},
      {when(!walks.empty(), 6), [&] { return needs_elements(walks.back().vector); }},
  });
  scope_ = inner;
  walks_ = walks;
  return made;
}

Expr Generator::probe(const Type& type, int depth) {
  std::optional<Expr> table = known(&Type::is_dictionary, true);
  if (!table) {
    const Type key = some_type(1);
    table = dictionary(key, is_flat(type) ? type : kIndex, depth);
  }
  return let("table", *table, [&](const Expr& named) {
    const Expr key = value(named.type().key(), depth);
    const auto found = [&] {
      return let("place", find(named, key), [&](const Expr& place) {
        return make(
            If{place >= 0, {{}, derived(lookup(entries(named), place)[1], type, 0)}, {{}, leaf(type)}});
      });
    };
    return choose({
        {4, found},
        {2, [&] { return derived(find(named, key), type, 0); }},
        {1, [&] { return derived(ops::value_or_null(named, key), type, 0); }},
        {1, [&] { return derived(ops::optional_lookup(named, key), type, 0); }},
        {when(is_reckless_, 2), [&] { return derived(ops::value_of(named, key), type, 0); }},
    });
  });
}

}  // namespace spotweld::testing
