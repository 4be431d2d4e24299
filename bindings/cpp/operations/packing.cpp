#include <fmt/format.h>

#include <spotweld/error.h>
#include <spotweld/packing.h>

#include "bindings/cpp/access.h"
#include "ir/ops/ranges/pack.h"
#include "ir/ops/ranges/range_batches.h"

namespace spotweld {

using detail::scalar_input;
using detail::unwrap;
using detail::wrap;
namespace ops = ir::ops;

Lazy<PackedRanges> pack_ranges(const AnyLazy& documents, const AnyLazy& sizes) {
  return Lazy<PackedRanges>(wrap(ops::pack_ranges(unwrap(documents), unwrap(sizes), std::nullopt)));
}

Lazy<PackedRanges> pack_ranges(const AnyLazy& documents, const AnyLazy& sizes, const AnyLazy& offsets) {
  return Lazy<PackedRanges>(wrap(ops::pack_ranges(unwrap(documents), unwrap(sizes), unwrap(offsets))));
}

Lazy<RangeBatch> pad_ranges(const AnyLazy& samples, const AnyLazy& sizes, std::int64_t length) {
  return Lazy<RangeBatch>(wrap(ops::pad_ranges(unwrap(samples), unwrap(sizes), scalar_input(length))));
}

Lazy<RangeBatch> batch_ranges(const AnyLazy& samples, const AnyLazy& sizes) {
  return Lazy<RangeBatch>(wrap(ops::batch_ranges(unwrap(samples), unwrap(sizes))));
}

Lazy<RangeBatch> crop_batch(const AnyLazy& batch, std::int64_t lo, std::int64_t hi) {
  return Lazy<RangeBatch>(wrap(ops::crop_batch(unwrap(batch), scalar_input(lo), scalar_input(hi))));
}

Array<bool> loss_mask(const AnyLazy& batch) { return Array<bool>(wrap(ops::loss_mask(unwrap(batch)))); }

AnyLazy detail::pack(const AnyLazy& documents, const std::optional<AnyLazy>& ranges, const AnyLazy& order,
                     std::int64_t length, const PackOptions& options) {
  if (length < 1)
    throw Error(ErrorCode::invalid_value, "pack",
                fmt::format("the length is {}, but must be 1 or more", length));
  const Value pad_token =
      convert_number("pack", Value(options.pad_token), ops::token_kind("pack", unwrap(documents)));
  const ops::SampleShape shape{scalar_input(length), unwrap(AnyLazy(pad_token)),
                               unwrap(lazy(options.drop_last))};
  return wrap(ops::pack(unwrap(documents), ranges ? std::optional(unwrap(*ranges)) : std::nullopt,
                        unwrap(order), shape));
}

}  // namespace spotweld
