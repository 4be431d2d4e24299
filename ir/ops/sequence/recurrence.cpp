// A builder cannot be read until it is finished, so the bits so far are values, and adding to them copies
// them. Three levels keep that cheap: a word, a block of words, and all the blocks. With the square root of
// the words in a block, a billion bits cost about sixty copied words each.

#include "ir/ops/sequence/recurrence.h"

#include <cstdint>

#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

constexpr std::int64_t kLeastBlock = 64;

Expr bit_of(const Expr& word, const Expr& index) { return (word >> cast(u64, index & 63) & 1) == 1; }

}  // namespace

Expr bit_at(const Expr& words, const Expr& index) { return bit_of(lookup(words, index >> 6), index); }

Expr bit_recurrence(const Expr& count, const std::function<Expr(const Expr&, const UnaryFunction&)>& decide) {
  Names outer;
  const Expr words = outer("words", (count >> 6) + 1);
  const Expr block_size =
      outer("block_size", max(cast(i64, unary(UnaryOp::sqrt, cast(f64, words))), kLeastBlock));

  const auto next_word = [&](const Expr& done, const Expr& block, const Expr& first) {
    return iterate(tuple({(first + length(block)) << 6, constant(u64, 0)}), [&](const Expr& state) {
      const auto earlier = [&](const Expr& index) {
        const Expr in_block = (index >> 6) - first;
        return bit_of(if_else(in_block < 0, lookup(done, index >> 6),
                              if_else(in_block < length(block), lookup(block, in_block), state[1])),
                      index);
      };
      const Expr index = state[0];
      const Expr bit = cast(u64, logical_and(index < count, decide(index, earlier)));
      return tuple({tuple({index + 1, state[1] | bit << cast(u64, index & 63)}), (index & 63) != 63});
    })[1];
  };
  const auto add_block = [&](const Expr& done) {
    Names names;
    const Expr size = names("size", min(block_size, words - length(done)));
    // As the body of a loop of one round, the block is one task, and not a step of the host's for each bit.
    const auto fill = [&](const Expr& builder, const Expr& /*index*/, const Expr& first) {
      const Expr full = iterate(empty_vector(u64), [&](const Expr& block) {
        const Expr longer = result(merge(merge_all(block, appender(u64)), next_word(done, block, first)));
        return tuple({longer, length(block) + 1 < size});
      });
      return merge_all(full, builder);
    };
    const Expr added = result(for_each(between(length(done), length(done) + 1), appender(u64), fill));
    return names.in(tuple({joined(done, added), length(done) + size < words}));
  };
  return outer.in(iterate(empty_vector(u64), add_block));
}

}  // namespace spotweld::ir::ops
