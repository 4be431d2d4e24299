#include "ir/ops/relational/query/direct_totals.h"

#include <limits>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sorting.h"

namespace spotweld::ir::ops {
namespace {

/// Keys as the digits of one number. A null is the digit after the range.
class KeyDigits {
 public:
  KeyDigits(const Exprs& keys, const std::vector<LikelyRange>& ranges) {
    for (const Expr& key : keys) {
      const LikelyRange& range = ranges[digits_.size()];
      digits_.push_back({key, number_input(range.low), number_input(range.size)});
    }
  }

  [[nodiscard]] Expr count() const {
    Expr product = integer(1);
    for (const Digit& digit : digits_) product = product * digit.radix();
    return product;
  }

  /// The row's position, and whether it has one.
  [[nodiscard]] std::pair<Expr, Expr> position() const {
    std::optional<Expr> number;
    Expr fits = literal(true);
    for (const Digit& digit : digits_) {
      Expr offset = cast(ScalarKind::i64, as_stored(payload(digit.key))) - digit.low;
      fits = fits & (is_within(offset, digit.size) | is_null(digit.key));
      if (digit.key.type().is_nullable()) offset = if_else(is_valid(digit.key), offset, digit.size);
      number = number ? *number * digit.radix() + offset : offset;
    }
    return {*number, fits};
  }

  [[nodiscard]] Exprs keys_at(Expr position) const {
    Exprs keys(digits_.size(), position);
    for (std::size_t i = digits_.size(); i-- > 0;) {
      const Digit& digit = digits_[i];
      const Type& type = digit.key.type().non_null();
      const Expr offset = i == 0 ? position : position % digit.radix();
      const Expr value = with_origins(type, cast(stored_kind(type), offset + digit.low));
      keys[i] = digit.key.type().is_nullable() ? valid_when(value, offset < digit.size) : value;
      position = position / digit.radix();
    }
    return keys;
  }

 private:
  struct Digit {
    [[nodiscard]] Expr radix() const { return key.type().is_nullable() ? size + 1 : size; }

    Expr key;
    Expr low;
    Expr size;
  };

  std::vector<Digit> digits_;
};

Expr one_key(const Exprs& keys) { return keys.size() == 1 ? keys[0] : tuple(keys); }

}  // namespace

// One more total, the first row of each group, tells the positions that have one.
Expr direct_totals(const Pipeline& rows, const Exprs& keys, const std::vector<LikelyRange>& ranges,
                   Totals totals, bool keeps_order, Names& names) {
  const Expr no_row = integer(std::numeric_limits<std::int64_t>::max());
  const std::size_t first_row = totals.add("first row", {}, [&] {
    return Total{rows.index(), no_row, [](const Expr& x, const Expr& y) { return min(x, y); }, BinaryOp::min};
  });
  const KeyDigits digits(keys, ranges);
  const Expr key = one_key(keys);
  const Expr term = totals.term();
  const Combiner combiner = totals.combiner();
  const Expr builders = tuple({vecmerger(repeated(totals.identity(), digits.count()), combiner),
                               dictmerger(key.type(), term.type(), combiner)});
  const Expr built = names("totals", rows.run(builders, [&](const Expr& b) {
    const auto [position, fits] = digits.position();
    return if_else(fits, tuple({merge(b[0], tuple({position, term})), b[1]}),
                   tuple({b[0], merge(b[1], tuple({key, term}))}));
  }));
  const Expr inside = for_each(built[0], appender(Type::structure({key.type(), term.type()})),
                               [&](const Expr& b, const Expr& i, const Expr& own) {
                                 return if_else(own[first_row] < no_row,
                                                merge(b, tuple({one_key(digits.keys_at(i)), own})), b);
                               });
  const Expr groups = collect(entries(built[1]), inside);
  return keeps_order ? sort_by(groups, [&](const Expr& group) { return group[1][first_row]; }) : groups;
}

}  // namespace spotweld::ir::ops
