// Positions are bits of 64-bit words. A range sets bits in its first and last words, and tells the word after
// its first how far it reaches. A running maximum of those reaches then finds the words in between.

#include "ir/ops/ranges/range_mask.h"

#include <cstdint>

#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

Expr word_of(const Expr& position) { return position >> 6; }
Expr bit_of(const Expr& position) { return cast(ScalarKind::u64, position & 63); }
Expr all_bits() { return literal(~std::uint64_t{0}); }

// A word's mark is {bits, reach}.
Expr mark_bits(const Expr& bits) { return tuple({bits, integer(0)}); }
Expr mark_reach(const Expr& reach) { return tuple({literal(std::uint64_t{0}), reach}); }
Expr no_mark() { return mark_reach(integer(0)); }
Expr both_marks(const Expr& one, const Expr& other) {
  return tuple({one[0] | other[0], max(one[1], other[1])});
}

}  // namespace

Expr cover(const Expr& covered, const Expr& begin, const Expr& end) {
  const Expr first = word_of(begin);
  const Expr last = word_of(end - 1);
  const Expr head = all_bits() << bit_of(begin);
  const Expr tail = all_bits() >> (bit_of(end - 1) ^ 63);
  const Expr started = merge(covered, tuple({first, mark_bits(if_else(first == last, head & tail, head))}));
  const Expr ended = merge(started, tuple({last, mark_bits(if_else(first == last, head & tail, tail))}));
  return if_else(begin < end, merge(ended, tuple({first + 1, mark_reach(last)})), covered);
}

Expr uncovered(const Expr& count, const Expr& limit, const UnaryFunction& fill) {
  Names names;
  const Expr unmarked = map(range(word_of(count) + 2), [](const Expr&) { return no_mark(); });
  const Combiner combiner = custom_combiner(no_mark(), both_marks, /*is_commutative=*/true);
  const Expr marks = names("marks", result(fill(vecmerger(unmarked, combiner))));
  const Expr reaches = scan(map(marks, [](const Expr& mark) { return mark[1]; }), BinaryOp::max);
  const auto filled = [](const Expr& word, const Expr& each) {
    return if_else(field(each, 1) > word, all_bits(), field(each, 0)[0]);
  };
  const Expr words = names("words", map_with_index(zip({marks, reaches}), filled));
  return names.in(map(range(count), [&](const Expr& position) {
    return (((lookup(words, word_of(position)) >> bit_of(position)) & 1) == 0) & (position < limit);
  }));
}

}  // namespace spotweld::ir::ops
