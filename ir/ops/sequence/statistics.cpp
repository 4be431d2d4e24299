// Where values stand among others: ranks, bins and quantiles, with NumPy's results.

#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/ordering.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sorting.h"

namespace spotweld::ir::ops {

namespace {
namespace statistics {

// Fewer numbers than this are sorted whole.
constexpr std::int64_t kLeastSampled = 256;

enum class Side : std::uint8_t { left, right };
enum class Method : std::uint8_t { linear, lower, higher, nearest, midpoint };

Expr as_double(const Expr& x) { return cast(ScalarKind::f64, x); }
Expr rounded_down(const Expr& x) { return cast(ScalarKind::i64, x); }

ScalarKind numbers_in(std::string_view operation, std::string_view role, const Expr& vector) {
  const Type& element = element_type(operation, role, vector).non_null();
  if (!element.is_scalar() || element == ScalarKind::boolean)
    type_error(operation, std::string(role) + " must hold numbers, not " + element.to_string());
  return element.scalar();
}

// Both operands are atoms.
Expr place_among(const Expr& sorted, const Expr& x, Side side) {
  return first_failing(integer(0), length(sorted), [&](const Expr& i) {
    return let("other", lookup(sorted, i), [&](const Expr& other) {
      return side == Side::left ? comes_after(x, other, Direction::ascending)
                                : is_false(comes_after(other, x, Direction::ascending));
    });
  });
}

Expr search_sorted(const Call& a) {
  const Type& element = element_type("searchsorted", "the sorted input", a[0]);
  const bool is_many = a[1].type().is_vector() && !element.non_null().is_vector();
  expect_comparable("searchsorted", element, is_many ? a[1].type().element() : a[1].type());
  return let("sorted", a[0], [&](const Expr& sorted) {
    const auto place = [&](const Expr& x) { return place_among(sorted, x, a.option<Side>("side")); };
    return is_many ? map(a[1], place) : let("x", a[1], place);
  });
}

// The bin is first guessed as if the edges were evenly spaced, and is searched for only if that is wrong.
Expr histogram(const Call& a) {
  const ScalarKind kind = numbers_in("histogram", "the input", a[0]);
  if (element_type("histogram", "the edges", a[1]) != kind)
    type_error("histogram", "the edges must have the type of the values, with no nulls");
  const std::optional<Expr> weights = a.optional(2);
  const ScalarKind total = weights ? numbers_in("histogram", "the weights", *weights) : ScalarKind::i64;
  Names names;
  const Expr edges = names("edges", a[1]);
  const Expr falls = names("falls", count_if(range(max(length(edges) - 1, 0)), [&](const Expr& i) {
                             return is_false(lookup(edges, i) <= lookup(edges, i + 1));
                           }));
  const Failure unordered{ErrorCode::invalid_value, "histogram",
                          "the edges must be two or more, and must not fall"};
  const Expr bins = names("bins", check((length(edges) > 1) & (falls == 0), length(edges) - 1, unordered));
  const Expr low = names("low", lookup(edges, min(bins, 0)));
  const Expr high = names("high", lookup(edges, bins));
  const Expr scale = names("scale", as_double(bins) / (as_double(high) - as_double(low)));
  const auto add = [&](const Expr& b, const Expr& /*index*/, const Expr& element) {
    const Expr given = weights ? field(element, 0) : element;
    const Expr amount = weights ? coalesce(field(element, 1), constant(total, 0)) : integer(1);
    return let("x", payload(given), [&](const Expr& x) {
      const Expr even = min(max(rounded_down((as_double(x) - as_double(low)) * scale), 0), bins - 1);
      const Expr bin = let("guess", even, [&](const Expr& guess) {
        return if_else((lookup(edges, guess) <= x) & (x < lookup(edges, guess + 1)), guess,
                       min(place_among(edges, x, Side::right), bins) - 1);
      });
      return if_else(is_valid(given) & (x >= low) & (x <= high), merge(b, tuple({bin, amount})), b);
    });
  };
  const Expr totals = vecmerger(repeated(constant(total, 0), bins), BinaryOp::add);
  return names.in(result(for_each(weights ? zip({a[0], *weights}) : a[0], totals, add)));
}

Expr in_order(const Expr& numbers) { return sort_by(numbers, std::identity()); }

// {some of the numbers, how many lie below those}. Those at `rank` and the next rank are among them. As in
// Floyd and Rivest's selection, two numbers of a sample bracket the rank. If they miss it, all are kept.
Expr around_rank(const Expr& numbers, const Expr& rank) {
  Names names;
  const Expr size = length(numbers);
  const Expr stride =
      names("stride", rounded_down(binary(BinaryOp::pow, as_double(size), literal(1.0 / 3))) | 1);
  const auto at = [&](const Expr& i) { return lookup(numbers, i); };
  const Expr sample = names("sample", in_order(map(make(Range{integer(0), size, stride}), at)));
  const Expr margin = names("margin", rounded_down(unary(UnaryOp::sqrt, as_double(length(sample) * 3))));
  const Expr first = names("first", rank / stride - margin);
  const Expr last = names("last", rank / stride + margin);
  const Expr low = names("low", lookup(sample, max(first, 0)));
  const Expr high = names("high", lookup(sample, min(last, length(sample) - 1)));
  const Expr has_low = names("has_low", first >= 0);
  const Expr has_high = names("has_high", last < length(sample));
  const Expr below = names("below", count_if(numbers, [&](const Expr& x) { return has_low & (x < low); }));
  const Expr near = names("near", filter(numbers, [&](const Expr& x) {
                            return is_false((has_low & (x < low)) | (has_high & (x > high)));
                          }));
  const Expr brackets = (below <= rank) & (min(rank + 1, size - 1) < below + length(near));
  return names.in(if_else(brackets, tuple({near, below}), tuple({numbers, integer(0)})));
}

class Quantiles {
 public:
  Quantiles(Expr numbers, Method method) : numbers_(std::move(numbers)), method_(method) {}

  /// Of one fraction, by sorting only the numbers near it.
  [[nodiscard]] Expr one(const Expr& fraction) const {
    Names names;
    const Expr place = names("place", place_of(fraction, names));
    const Expr rank = names("rank", rounded_down(place));
    const Expr part = names("part", if_else(length(numbers_) < kLeastSampled, tuple({numbers_, integer(0)}),
                                            around_rank(numbers_, rank)));
    const Expr sorted = names("sorted", in_order(part[0]));
    const Expr has_nan = names("has_nan", holds_nan());
    return names.in(value_at(sorted, place, part[1], has_nan));
  }

  [[nodiscard]] Expr many(const Expr& fractions) const {
    Names names;
    const Expr sorted = names("sorted", in_order(numbers_));
    const Expr has_nan = names("has_nan", holds_nan());
    return names.in(map(fractions, [&](const Expr& fraction) {
      Names own;
      const Expr place = own("place", place_of(fraction, own));
      return own.in(value_at(sorted, place, integer(0), has_nan));
    }));
  }

 private:
  [[nodiscard]] ScalarKind kind() const { return numbers_.type().element().scalar(); }
  [[nodiscard]] bool picks() const { return method_ != Method::linear && method_ != Method::midpoint; }
  [[nodiscard]] Expr holds_nan() const {
    return is_float(kind()) ? count_if(numbers_, is_nan) > 0 : literal(false);
  }

  [[nodiscard]] Expr place_of(const Expr& fraction, Names& names) const {
    const Expr q = names("q", as_double(fraction));
    const Failure outside{ErrorCode::invalid_value, "quantile", "the fraction {0} is outside 0 to 1"};
    return check((q >= 0) & (q <= 1), q, outside, {q}) * as_double(max(length(numbers_) - 1, 0));
  }

  [[nodiscard]] Expr between(const Expr& low, const Expr& high, const Expr& share, const Expr& rank) const {
    const Expr half = literal(0.5);
    if (method_ == Method::lower) return low;
    if (method_ == Method::higher) return if_else(share > 0, high, low);
    if (method_ == Method::nearest)
      return if_else((share > half) | ((share == half) & ((rank & 1) == 1)), high, low);
    const Expr a = as_double(low);
    const Expr b = as_double(high);
    const Expr middle = a * half + b * half;
    const Expr linear = if_else(share < half, a + (b - a) * share, b - (b - a) * (literal(1.0) - share));
    const Expr inner = method_ == Method::midpoint ? middle : if_else(share == half, middle, linear);
    return cast(is_float(kind()) ? kind() : ScalarKind::f64, if_else((share == 0) | (a == b), a, inner));
  }

  // `sorted` lacks the `skipped` least numbers.
  [[nodiscard]] Expr value_at(const Expr& sorted, const Expr& place, const Expr& skipped,
                              const Expr& has_nan) const {
    Names names;
    const Expr rank = names("rank", rounded_down(place));
    const Expr low = names("low", lookup(sorted, rank - skipped));
    const Expr high = names("high", lookup(sorted, min(rank - skipped + 1, length(sorted) - 1)));
    const Expr share = names("share", place - as_double(rank));
    const Expr value = names.in(between(low, high, share, rank));
    const Expr is_empty = length(sorted) == 0;
    if (picks() && !is_float(kind())) {
      const Failure empty{ErrorCode::invalid_value, "quantile", "there are no values"};
      return if_else(is_empty, check(is_false(is_empty), constant(kind(), 0), empty), value);
    }
    const Expr nan = cast(value.type().scalar(), literal(std::numeric_limits<double>::quiet_NaN()));
    return if_else(is_empty | has_nan, nan, value);
  }

  Expr numbers_;
  Method method_;
};

Expr quantile(const Call& a) {
  numbers_in("quantile", "the input", a[0]);
  const bool is_many = a[1].type().is_vector();
  if (const Type& fraction = is_many ? a[1].type().element() : a[1].type(); !fraction.is_scalar())
    type_error("quantile", "a fraction must be a number, not " + fraction.to_string());
  return let("numbers", a[0].type().element().is_nullable() ? drop_nulls(a[0]) : a[0],
             [&](const Expr& numbers) {
               const Quantiles quantiles(numbers, a.option<Method>("method"));
               return is_many ? quantiles.many(a[1]) : quantiles.one(a[1]);
             });
}

}  // namespace statistics
}  // namespace

void declare_statistics(Operations& operations) {
  operations.add_tree("searchsorted(sorted, x, side: left|right)",
                      "How many elements come before `x`, or for `right` not after it. `x` may be a vector",
                      statistics::search_sorted);
  operations.add_tree("histogram(v, edges, weights?)",
                      "The count or total weight of the numbers from each edge up to the next. The last bin "
                      "includes its upper edge",
                      statistics::histogram);
  operations.add_tree(
      "quantile(v, q, method: linear|lower|higher|nearest|midpoint)",
      "NumPy's quantile at a fraction, or at each of a vector of them. It skips nulls. Any NaN, or "
      "no value, gives NaN",
      statistics::quantile);
}

}  // namespace spotweld::ir::ops
