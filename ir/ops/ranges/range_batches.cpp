#include "ir/ops/ranges/range_batches.h"

#include <cstdint>
#include <limits>
#include <string>

#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/ranges/crop_ranges.h"
#include "ir/ops/ranges/range_mask.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

enum BatchField : std::uint8_t { kRanges, kSizes, kLength };

Expr largest() { return integer(std::numeric_limits<std::int64_t>::max()); }

Expr widened(const std::string& operation, const Expr& documents) {
  if (range_kind(operation, documents) == ScalarKind::i64) return documents;
  return map(documents, [](const Expr& ranges) {
    return map(ranges,
               [](const Expr& range) { return tuple({saturated_i64(range[0]), saturated_i64(range[1])}); });
  });
}

/// `sizes` in i64. `noun` is what each of `rows` is called.
Expr checked_sizes(const std::string& operation, const std::string& noun, const Expr& rows,
                   const Expr& sizes) {
  expect_integer(operation, "a size", element_type(operation, "the list of sizes", sizes));
  const Failure uneven{ErrorCode::invalid_value, operation, "there are {0} " + noun + "s, but {1} sizes"};
  const Failure negative{ErrorCode::invalid_value, operation, noun + " {position} has the negative size {0}"};
  const Expr counted = check(length(sizes) == length(rows), sizes, uneven, {length(rows), length(sizes)});
  return map(counted, [&](const Expr& size) {
    const Expr wide = saturated_i64(size);
    return check(wide >= 0, wide, negative, {size});
  });
}

void expect_batch(const std::string& operation, const Expr& batch) {
  const Type ranges = Type::vector(Type::vector(Type::structure({ScalarKind::i64, ScalarKind::i64})));
  if (batch.type() == Type::structure({ranges, Type::vector(ScalarKind::i64), ScalarKind::i64})) return;
  type_error(operation, "the input is " + batch.type().to_string() +
                            ", but must be a batch from pad_ranges or batch_ranges");
}

/// The ranges of `documents`, which are {ranges, start}, counted from the first one's start.
Expr joined(const Expr& documents) {
  const Failure too_far{
      ErrorCode::overflow, "pack_ranges",
      "sample {position} has the range ({0}, {1}), which i64 cannot hold once it moves by {2}"};
  Names names;
  const Expr origin =
      names("origin", if_else(length(documents) > 0, lookup(documents, integer(0))[1], integer(0)));
  return names.in(flatten(map(documents, [&](const Expr& document) {
    const Expr shift = document[1] - origin;
    return map(document[0], [&](const Expr& range) {
      return check(max(range[0], range[1]) <= largest() - shift, tuple({range[0] + shift, range[1] + shift}),
                   too_far, {range[0], range[1], shift});
    });
  })));
}

}  // namespace

Expr pack_ranges(const Expr& documents, const Expr& sizes, const std::optional<Expr>& offsets) {
  const std::string name = "pack_ranges";
  const Expr ranges = widened(name, documents);
  const Expr wide = checked_sizes(name, "document", ranges, sizes);
  const Expr starts = map(zip({scan(wide, BinaryOp::add), wide}),
                          [](const Expr& each) { return field(each, 0) - field(each, 1); });
  const Expr bounds = offsets ? as_positions(name, "the offsets", *offsets)
                              : map(range(integer(2)), [&](const Expr& i) { return i * length(wide); });
  return tuple({map(segments(bounds, zip({ranges, starts})), joined),
                map(segments(bounds, wide), [](const Expr& parts) { return reduce(parts, BinaryOp::add); })});
}

Expr pad_ranges(const Expr& samples, const Expr& sizes, const Expr& sample_length) {
  const std::string name = "pad_ranges";
  const Failure negative{ErrorCode::invalid_value, name, "the length {0} is negative"};
  const Failure too_long{ErrorCode::invalid_value, name,
                         "sample {position} has size {0}, more than the length {1}\n  hint: crop it first"};
  const Expr ranges = widened(name, samples);
  const Expr limit = check(sample_length >= 0, sample_length, negative, {sample_length});
  const Expr fitting = map(checked_sizes(name, "sample", ranges, sizes), [&](const Expr& size) {
    return check((size <= sample_length) | (sample_length < 0), size, too_long, {size, sample_length});
  });
  return tuple({ranges, fitting, limit});
}

Expr batch_ranges(const Expr& samples, const Expr& sizes) {
  const std::string name = "batch_ranges";
  const Failure uneven{ErrorCode::invalid_value, name,
                       "sample {position} has size {0}, but sample 0 has size {1}\n"
                       "  hint: pad_ranges gives samples one length"};
  Names names;
  const Expr ranges = widened(name, samples);
  const Expr wide = names("sizes", checked_sizes(name, "sample", ranges, sizes));
  const Expr first = names("length", if_else(length(wide) > 0, lookup(wide, integer(0)), integer(0)));
  const Expr even =
      map(wide, [&](const Expr& size) { return check(size == first, size, uneven, {size, first}); });
  return names.in(tuple({ranges, even, first}));
}

Expr crop_batch(const Expr& batch, const Expr& lo, const Expr& hi) {
  expect_batch("crop_batch", batch);
  const Failure outside{ErrorCode::out_of_range, "crop_batch",
                        "the window [{0}, {1}) does not lie inside samples of length {2}"};
  const Expr end =
      check((lo >= 0) & (lo <= hi) & (hi <= batch[kLength]), hi, outside, {lo, hi, batch[kLength]});
  const Expr sizes = map(batch[kSizes], [&](const Expr& size) { return max(min(size, hi), lo) - lo; });
  return tuple({crop_ranges(batch[kRanges], lo, end), sizes, end - lo});
}

Expr loss_mask(const Expr& batch) {
  expect_batch("loss_mask", batch);
  const Failure too_large{ErrorCode::out_of_range, "loss_mask",
                          "there can be no mask for {0} samples of length {1}"};
  Names names;
  const Expr rows = length(batch[kSizes]);
  const Expr width = names("length", batch[kLength]);
  const Expr count = names("count", check((width >= 0) & (rows <= largest() / max(width, 1)), rows * width,
                                          too_large, {rows, width}));
  const auto cover_sample = [&](const Expr& covered, const Expr& row, const Expr& sample) {
    const auto placed = [&](const Expr& position) { return row * width + max(min(position, width), 0); };
    const Expr padded = cover(covered, placed(field(sample, 1)), placed(width));
    return for_each(field(sample, 0), padded, [&](const Expr& builder, const Expr&, const Expr& range) {
      return cover(builder, placed(range[0]), placed(range[1]));
    });
  };
  return names.in(uncovered(count, count, [&](const Expr& covered) {
    return for_each(zip({batch[kRanges], batch[kSizes]}), covered, cover_sample);
  }));
}

void declare_range_batches(Operations& operations) {
  operations.add("pack_ranges(documents, sizes, offsets?)",
                 "`{ranges, sizes}` of the samples that join the documents between each two offsets, or all",
                 [](const Call& a) { return pack_ranges(a[0], a[1], a.optional(2)); });
  operations.add(
      "pad_ranges(samples, sizes, length)",
      "The batch `{ranges, sizes, length}` of samples that are padded to `length`",
      [](const Call& a) { return pad_ranges(a[0], a[1], as_index("pad_ranges", "the length", a[2])); });
  operations.add("batch_ranges(samples, sizes)", "The batch of samples that have one size", batch_ranges);
  operations.add("crop_batch(batch, lo, hi)", "The batch of each sample's positions `[lo, hi)`",
                 [](const Call& a) {
                   return crop_batch(a[0], as_index("crop_batch", "a bound", a[1]),
                                     as_index("crop_batch", "a bound", a[2]));
                 });
  operations.add("loss_mask(batch)",
                 "A `bool` for each position of each sample: false inside any range, and on padding",
                 loss_mask);
}

}  // namespace spotweld::ir::ops
