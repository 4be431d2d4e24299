#include "ir/ops/relational/query/row_order.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/logical_operators.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"

namespace spotweld::ir::ops {
namespace {

// Below this, one sort by comparisons runs about as fast, and there is less to compile.
constexpr double kLeastRowsForDigits = 1 << 14;

Expr compare_key(const SortKey& key, const Expr& x, const Expr& y) {
  const bool is_ascending = key.direction == Direction::ascending;
  const Expr order = compare(payload(is_ascending ? x : y), payload(is_ascending ? y : x));
  if (!x.type().is_nullable()) return order;
  const Expr by_nulls = cast(ScalarKind::i32, is_valid(key.nulls_first ? x : y)) -
                        cast(ScalarKind::i32, is_valid(key.nulls_first ? y : x));
  return if_else(is_valid(x) & is_valid(y), order, by_nulls);
}

Expr key_values(const Pipeline& rows, const std::vector<SortKey>& keys) {
  Exprs values;
  for (const SortKey& key : keys) values.push_back(key.value);
  return rows(tuple(std::move(values)));
}

Expr second_fields(const Expr& pairs) {
  return map(pairs, [](const Expr& pair) { return pair[1]; });
}

// A u64 that is in the order of a scalar.
Expr ordered_bits(const Expr& number) {
  using enum ScalarKind;
  const ScalarKind kind = number.type().scalar();
  const Expr top = literal(std::uint64_t{1} << 63U);
  if (!is_float(kind)) return is_signed(kind) ? cast(u64, cast(i64, number)) ^ top : cast(u64, number);
  // Adding zero makes 0 of -0.
  const Expr bits = kind == f32 ? cast(i64, bitcast(i32, number + 0)) : bitcast(i64, number + 0);
  const Expr most = literal(kind == f32 ? std::int64_t{std::numeric_limits<std::int32_t>::max()}
                                        : std::numeric_limits<std::int64_t>::max());
  return cast(u64, if_else(is_nan(number), most, bits ^ ((bits >> 63) & most))) ^ top;
}

/// A part of a key, as an unsigned number. Only where it `counts` does it matter.
struct Digit {
  Expr value;
  Expr counts;
};

class DigitSort {
 public:
  DigitSort(const Pipeline& rows, const std::vector<SortKey>& keys, Names& names)
      : rows_(rows), names_(names) {
    for (const SortKey& key : keys) {
      const Expr value = rows(key.value);
      const Expr counts = value.type().is_nullable() ? is_valid(value) : literal(true);
      if (value.type().is_nullable())
        digits_.push_back({cast(ScalarKind::u64, counts == literal(key.nulls_first)), literal(true)});
      for (const Expr& number : numbers_of(value)) {
        const Expr bits = ordered_bits(number);
        digits_.push_back(
            {key.direction == Direction::ascending ? bits : unary(UnaryOp::invert, bits), counts});
      }
    }
  }

  // If the digits' ranges allow, they make one number. Otherwise the rows are sorted by each, from the last.
  Expr positions() {
    if (digits_.size() == 1) return sorted_by(digits_[0].value);
    const Expr extremes = names_("extremes", measured());
    Expr number = constant(ScalarKind::u64, 0);
    Expr combinations = literal(1.0);
    for (std::size_t i = 0; i < digits_.size(); ++i) {
      const Expr low = names_("low", unary(UnaryOp::invert, extremes[2 * i + 1]));
      const Expr gap = names_("gap", max(extremes[2 * i], low) - low);
      number = number * (gap + 1) +
               if_else(digits_[i].counts, digits_[i].value - low, constant(ScalarKind::u64, 0));
      combinations = combinations * (cast(ScalarKind::f64, gap) + 1);
    }
    std::optional<Expr> order;
    for (std::size_t i = digits_.size(); i-- > 0;) {
      const Expr own = counted(digits_[i].value, digits_[i]);
      if (!order) {
        order = sorted_by(own);
        continue;
      }
      const Expr pairs = map(*order, [&](const Expr& row) { return tuple({rows_.at(own, row), row}); });
      // A digit that is the same everywhere, as a null flag often is, needs no pass.
      order = if_else(extremes[2 * i] <= unary(UnaryOp::invert, extremes[2 * i + 1]), *order,
                      sorted_pairs(pairs));
    }
    return if_else(combinations < literal(0x1p63), sorted_by(number), *order);
  }

 private:
  static Expr counted(const Expr& value, const Digit& digit) {
    return if_else(digit.counts, value, constant(ScalarKind::u64, 0));
  }

  static Expr sorted_pairs(const Expr& pairs) {
    return second_fields(sort_by(pairs, [](const Expr& pair) { return pair[0]; }));
  }

  [[nodiscard]] Expr sorted_by(const Expr& number) const {
    return sorted_pairs(rows_.collect(tuple({number, rows_.index()})));
  }

  // For each digit, its greatest value and the complement of its least.
  [[nodiscard]] Expr measured() const {
    Exprs terms;
    for (const Digit& digit : digits_) {
      terms.push_back(counted(digit.value, digit));
      terms.push_back(counted(unary(UnaryOp::invert, digit.value), digit));
    }
    const Expr term = tuple(std::move(terms));
    return rows_.run(merger(term.type(), BinaryOp::max), [&](const Expr& b) { return merge(b, term); });
  }

  // Scalars that are in the order of the value, if it is not null. Text has its rank among the distinct
  // values.
  Exprs numbers_of(const Expr& value) {
    const Expr own = payload(value);
    const Expr key = own.type().is_logical() ? order_key(own) : own;
    if (key.type().is_scalar()) return {key};
    const auto is_scalar = [](const Type& type) { return type.is_scalar(); };
    if (key.type().is_structure() && std::ranges::all_of(key.type().fields(), is_scalar)) {
      Exprs fields;
      while (fields.size() < key.type().fields().size()) fields.push_back(key[fields.size()]);
      return fields;
    }
    const Expr distinct =
        map(entries(key_set(rows_.collect(value))), [](const Expr& entry) { return entry[0]; });
    const Expr ranks = names_("ranks", key_set(sort_by(distinct, std::identity())));
    const Expr of_rows = names_("ranks", rows_.collect(find(ranks, value)));
    return {lookup(of_rows, rows_.index())};
  }

  const Pipeline& rows_;
  Names& names_;
  std::vector<Digit> digits_;
};

}  // namespace

Expr compare_keys(const std::vector<SortKey>& keys, const Expr& left, const Expr& right, std::size_t first) {
  std::optional<Expr> order;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Expr own = compare_key(keys[i], left[first + i], right[first + i]);
    order = order ? if_else(*order == 0, own, *order) : own;
  }
  return order.value_or(constant(ScalarKind::i32, 0));
}

Expr sorted_positions(const Pipeline& rows, const std::vector<SortKey>& keys, double expected_rows,
                      Names& names) {
  if (keys.empty()) return rows.collect(rows.index());
  const Type first = keys[0].value.type();
  const bool is_one_number = keys.size() == 1 && stored_type(first).is_scalar();
  const bool is_one_text = keys.size() == 1 && !is_flat(first);
  if (is_one_number || (expected_rows >= kLeastRowsForDigits && !is_one_text))
    return DigitSort(rows, keys, names).positions();
  return second_fields(sort(rows.collect(tuple({key_values(rows, keys), rows.index()})),
                            [&](const Expr& x, const Expr& y) { return compare_keys(keys, x[0], y[0]); }));
}

Expr leading_positions(const Pipeline& rows, const std::vector<SortKey>& keys, const Expr& count) {
  const Expr values = key_values(rows, keys);
  const auto order = [&](const Expr& x, const Expr& y) { return compare_keys(keys, x, y); };
  const auto key_at = [&](const Expr& position) { return rows.at(values, position); };
  Pipeline candidates = rows;
  const Expr is_wanted = top_k_filter(rows.count(), count, key_at, order)(values, rows.index());
  candidates.add_steps({PipelineStep::keep(is_wanted, 1)});
  const Expr kept = candidates.collect(tuple({values, rows.index()}));
  const Expr sorted = sort(kept, [&](const Expr& x, const Expr& y) { return order(x[0], y[0]); });
  return second_fields(slice(if_else(count > 0, sorted, zero_of(sorted.type())), integer(0), count));
}

}  // namespace spotweld::ir::ops
