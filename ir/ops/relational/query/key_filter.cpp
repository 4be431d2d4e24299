#include "ir/ops/relational/query/key_filter.h"

#include "ir/ops/basic/nulls.h"
#include "ir/ops/numbers/half.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/idioms.h"

namespace spotweld::ir::ops {
namespace {

// A key's bit is at its low bits, so keys of a narrow range are told apart exactly, and sorted keys read the
// bitmap in order. It has a word of 32 bits for each key, within these powers of two.
constexpr std::int64_t kLeastWordsLog = 13;
constexpr std::int64_t kMostWordsLog = 20;

Expr key_number(const Expr& key) { return cast(ScalarKind::i64, as_stored(payload(key))); }

}  // namespace

bool can_filter_by(const Expr& built, const Expr& sought) {
  const Type& type = built.type().non_null();
  return type == sought.type().non_null() && stored_type(type).is_scalar() && !is_real(type);
}

Conjunct key_filter(const Pipeline& rows, const Expr& built, const Expr& sought, double selectivity,
                    Names& names) {
  using enum ScalarKind;
  const Expr needed = unary(UnaryOp::ceil, unary(UnaryOp::log2, cast(f64, rows.count() + 1)));
  const Expr size = names("words", integer(1) << min(max(cast(i64, needed), kLeastWordsLog), kMostWordsLog));
  const Expr last = names("last", size - 1);
  const auto word_of = [&](const Expr& number) { return (number >> 5) & last; };
  const auto bit_of = [](const Expr& number) { return constant(u32, 1) << cast(u32, number); };
  const Combiner either =
      custom_combiner(constant(u32, 0), [](const Expr& x, const Expr& y) { return x | y; }, true);
  const Expr own = key_number(rows(built));
  const Expr bitmap =
      names("bitmap", rows.run(vecmerger(repeated(constant(u32, 0), size), either),
                               [&](const Expr& b) { return merge(b, tuple({word_of(own), bit_of(own)})); }));
  const Expr number = key_number(sought);
  return conjuncts_of(
      Condition::test((lookup(bitmap, word_of(number)) & bit_of(number)) != 0, selectivity))[0];
}

}  // namespace spotweld::ir::ops
