#include "ir/ops/relational/query/key_bitmap.h"

#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/idioms.h"

namespace spotweld::ir::ops {
namespace {

constexpr std::int64_t kWordShift = 5;
constexpr std::int64_t kLeastWords = 1 << 13;
constexpr std::int64_t kMostFilterWords = 1 << 20;

Expr key_number(const Expr& key) { return cast(ScalarKind::i64, as_stored(payload(key))); }

// A shift's count is masked to the word's width.
Expr bit_for(const Expr& offset) { return constant(ScalarKind::u32, 1) << cast(ScalarKind::u32, offset); }

Expr count_ones(const Expr& word) {
  const Expr pairs = word - ((word >> 1) & 0x55555555);
  const Expr nibbles = (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333);
  return (((nibbles + (nibbles >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24;
}

// Of a number below 2^32, the least that is no less and has only ones.
Expr ones_up_to(Expr number) {
  for (std::int64_t shift = 1; shift < 32; shift *= 2) number = number | (number >> shift);
  return number;
}

}  // namespace

bool fits_bitmap(const Expr& built, const Expr& sought) {
  const Type& type = built.type().non_null();
  return type == sought.type().non_null() && stored_type(type).is_scalar() && !is_real(type);
}

// Keys that are too far apart wrap around. Either way, sorted keys read the words in order.
KeyBitmap::KeyBitmap(const Pipeline& rows, const Expr& key, bool is_for_ranks, Names& names) {
  using enum ScalarKind;
  Pipeline valid = rows;
  const Expr own = rows(key);
  if (own.type().is_nullable()) valid.add_steps({PipelineStep::keep(is_valid(own), 1)});
  const auto total = [&](const Expr& builder, const Expr& term) {
    return valid.run(builder, [&](const Expr& b) { return merge(b, term); });
  };
  const Expr ends = tuple({key_number(own), unary(UnaryOp::invert, key_number(own))});
  const Expr extremes = names("extremes", total(merger(ends.type(), BinaryOp::max), ends));
  low_ = names("low", unary(UnaryOp::invert, extremes[1]));
  span_ = names("span", cast(u64, extremes[0] - *low_));
  const Expr last_needed = cast(i64, *span_ >> kWordShift);
  const Expr for_filter = ones_up_to(min(max(rows.count(), kLeastWords), kMostFilterWords) - 1);
  mask_ = names("mask", is_for_ranks ? if_else(*span_ < kWidestSpan, integer((kWidestSpan >> kWordShift) - 1),
                                               for_filter)
                                     : for_filter);
  is_exact_ = names("is_exact", last_needed <= *mask_);
  const Combiner either =
      custom_combiner(constant(u32, 0), [](const Expr& x, const Expr& y) { return x | y; }, true);
  const Expr zeros = repeated(constant(u32, 0), min(last_needed, *mask_) + 1);
  const Expr offset = offset_of(own);
  words_ = names("bitmap", total(vecmerger(zeros, either), tuple({word_at(offset), bit_for(offset)})));
  if (is_for_ranks) counts_ = names("counts", scan(map(*words_, count_ones), BinaryOp::add));
}

Expr KeyBitmap::offset_of(const Expr& key) const { return cast(ScalarKind::u64, key_number(key) - *low_); }

Expr KeyBitmap::word_at(const Expr& offset) const {
  return cast(ScalarKind::i64, offset >> kWordShift) & *mask_;
}

Expr KeyBitmap::may_hold(const Expr& sought) const {
  const Expr offset = offset_of(sought);
  return logical_and(offset <= *span_, (lookup(*words_, word_at(offset)) & bit_for(offset)) != 0);
}

Expr KeyBitmap::count() const { return cast(ScalarKind::i64, lookup(*counts_, length(*counts_) - 1)); }

Expr KeyBitmap::rank(const Expr& sought) const {
  const Expr offset = offset_of(sought);
  const Expr at = word_at(offset);
  const Expr from_here = lookup(*words_, at) >> cast(ScalarKind::u32, offset);
  const Expr less = cast(ScalarKind::i64, lookup(*counts_, at) - count_ones(from_here));
  return if_else(offset <= *span_, if_else((from_here & 1) == 1, less, integer(-1)), integer(-1));
}

}  // namespace spotweld::ir::ops
