// The loops run over the output's positions, each of which finds its own document. So no document is one
// task's work.

#include "ir/ops/ranges/pack.h"

#include <cstdint>

#include "ir/ops/basic/operation.h"
#include "ir/ops/ranges/crop_ranges.h"
#include "ir/ops/ranges/range_mask.h"
#include "ir/ops/scalar/exact_constants.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

constexpr const char* kPack = "pack";

/// The `rows` that `order` lists, end to end, with no copy of their elements. A place is an index of `order`.
class Layout {
 public:
  Layout(Names& names, const Expr& rows, const Expr& order)
      : rows_(names("rows", rows)),
        order_(order),
        ends_(names("ends", scan(map(order, [&](const Expr& row) { return length(lookup(rows_, row)); }),
                                 BinaryOp::add))),
        size_(names("size", if_else(length(order) > 0, lookup(ends_, length(order) - 1), integer(0)))),
        guide_(names("guide", map(range((size_ >> kGuideBits) + 2),
                                  [&](const Expr& step) { return ended_by(step << kGuideBits); }))) {}

  [[nodiscard]] const Expr& size() const { return size_; }
  [[nodiscard]] const Expr& ends() const { return ends_; }
  [[nodiscard]] Expr end(const Expr& place) const { return lookup(ends_, place); }
  [[nodiscard]] Expr start(const Expr& place) const { return if_else(place > 0, end(place - 1), integer(0)); }

  /// How many rows end at or before `position`.
  [[nodiscard]] Expr ended_by(const Expr& position) const {
    return search(integer(0), length(order_), position);
  }

  /// The place of the row that holds `position`, which is below `size()`.
  [[nodiscard]] Expr place_of(const Expr& position) const {
    const Expr step = position >> kGuideBits;
    return search(lookup(guide_, step), lookup(guide_, step + 1), position);
  }

  [[nodiscard]] Expr element(const Expr& place, const Expr& position) const {
    const Expr row = lookup(rows_, lookup(order_, place));
    return lookup(row, position - end(place) + length(row));
  }

 private:
  static constexpr std::int64_t kGuideBits = 7;

  [[nodiscard]] Expr search(const Expr& low, const Expr& high, const Expr& position) const {
    return first_failing(low, high, [&](const Expr& place) { return end(place) <= position; });
  }

  Expr rows_;
  Expr order_;
  Expr ends_;
  Expr size_;
  Expr guide_;  ///< `ended_by` at even steps, which leaves most positions nothing to search.
};

Expr checked_order(const Expr& order, const Expr& count) {
  expect_integer(kPack, "an entry of the order", element_type(kPack, "the order", order));
  const Failure outside{ErrorCode::out_of_range, kPack,
                        "entry {position} of the order is {0}, but there are {1} documents"};
  return map(order, [&](const Expr& index) {
    return check(is_within(index, count), cast(ScalarKind::i64, index), outside, {index, count});
  });
}

Expr tokens_of(const Layout& tokens, const Expr& count, const Expr& pad_token) {
  return map(range(count), [&](const Expr& position) {
    const Expr inside = min(position, tokens.size() - 1);
    return let("token", tokens.element(tokens.place_of(inside), inside),
               [&](const Expr& token) { return if_else(position == inside, token, pad_token); });
  });
}

Expr mask_of(const Layout& tokens, const Layout& ranges, const Expr& count) {
  const auto cover_range = [&](const Expr& covered, const Expr&, const Expr& number) {
    const Expr place = ranges.place_of(number);
    const Expr range = ranges.element(place, number);
    const Expr start = tokens.start(place);
    const Expr size = tokens.end(place) - start;
    const auto placed = [&](const Expr& position) {
      return min(start + max(min(saturated_i64(position), size), 0), count);
    };
    return cover(covered, placed(range[0]), placed(range[1]));
  };
  return uncovered(count, tokens.size(),
                   [&](const Expr& covered) { return for_each(range(ranges.size()), covered, cover_range); });
}

Expr boundaries_of(const Layout& tokens, const Expr& samples, const Expr& sample_length) {
  const Expr offsets =
      map(range(samples + 1), [&](const Expr& sample) { return tokens.ended_by(sample * sample_length); });
  return map_with_index(segments(offsets, tokens.ends()), [&](const Expr& sample, const Expr& ends) {
    const Expr start = sample * sample_length;
    const Expr size = min(tokens.size() - start, sample_length);
    const auto add_end = [&](const Expr& boundaries, const Expr& index, const Expr& end) {
      // An empty document ends where the one before it does.
      const Expr is_new = (index == 0) | (end != lookup(ends, max(index - 1, 0)));
      return if_else(is_new & (end - start < size), merge(boundaries, end - start), boundaries);
    };
    return result(merge(for_each(ends, merge(appender(ScalarKind::i64), integer(0)), add_end), size));
  });
}

}  // namespace

ScalarKind token_kind(std::string_view operation, const Expr& documents) {
  const Type& document = element_type(operation, "the list of documents", documents);
  if (!document.is_vector())
    type_error(operation, "a document must be a vector of tokens, not " + document.to_string());
  expect_integer(operation, "a token", document.element());
  return document.element().scalar();
}

Expr pack(const Expr& documents, const std::optional<Expr>& ranges, const Expr& order,
          const SampleShape& shape) {
  token_kind(kPack, documents);
  Names names;
  const Expr listed = names("order", checked_order(order, length(documents)));
  const Layout tokens(names, documents, listed);
  const Expr is_padded = if_else(shape.drop_last, literal(false), tokens.size() % shape.length > 0);
  const Expr samples = names("samples", tokens.size() / shape.length + cast(ScalarKind::i64, is_padded));
  const Expr count = names("count", samples * shape.length);
  const auto mask = [&] {
    if (!ranges) return map(range(count), [&](const Expr& position) { return position < tokens.size(); });
    range_kind(kPack, *ranges);
    const Failure uneven{ErrorCode::invalid_value, kPack,
                         "there are tokens for {0} documents, but ranges for {1}"};
    const Expr counted =
        check(length(*ranges) == length(documents), *ranges, uneven, {length(documents), length(*ranges)});
    return mask_of(tokens, Layout(names, counted, listed), count);
  }();
  return names.in(
      tuple({tokens_of(tokens, count, shape.pad_token), mask, boundaries_of(tokens, samples, shape.length)}));
}

namespace {

Expr pack_by_options(const Call& a) {
  const Scalar length = a.find_option("length");
  if (length.as<std::int64_t>() < 1)
    throw Error(ErrorCode::invalid_value, "pack",
                "the length is " + to_string(length) + ", but must be 1 or more");
  const Scalar pad_token = fit_number("pack", a.find_option("pad_token"), token_kind("pack", a[0]));
  return pack(a[0], a.optional(2), a[1],
              {number_input(length), number_input(pad_token), number_input(a.find_option("drop_last"))});
}

}  // namespace

void declare_pack(Operations& operations) {
  operations.add(
      "pack(documents, order, length: i64, pad_token: i64 = 0, drop_last: bool = false, ranges?)",
      "`{tokens, loss mask, boundaries}` of the documents in `order`, cut into samples of `length`",
      pack_by_options);
}

}  // namespace spotweld::ir::ops
