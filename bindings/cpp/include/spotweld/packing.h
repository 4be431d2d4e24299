#pragma once

// From documents to training samples. Wherever ranges are taken, they are as `crop_ranges` takes them, and
// `sizes` holds an integer for each document or sample.

#include <cstdint>
#include <tuple>

#include <spotweld/ranges.h>

namespace spotweld {

/// The ranges of samples that have one length.
struct RangeBatch {
  Ranges<std::int64_t> ranges;
  Vec<std::int64_t> sizes;  ///< Of each sample, without the padding at its end.
  std::int64_t length;
};

template <>
struct Codec<RangeBatch> {
  using Fields = std::tuple<Ranges<std::int64_t>, Vec<std::int64_t>, std::int64_t>;

  static bool accepts(const Type& type) { return Codec<Fields>::accepts(type); }
  static AnyLazy encode(const RangeBatch& batch) {
    return spotweld::tuple(batch.ranges, batch.sizes, batch.length);
  }
  static RangeBatch decode(const Value& value) {
    const auto [ranges, sizes, length] = Codec<Fields>::decode(value);
    return {ranges, sizes, length};
  }
};

/// The ranges of samples, and their sizes.
using PackedRanges = std::tuple<Ranges<std::int64_t>, Vec<std::int64_t>>;

/// Joins the documents into one sample, and shifts each one's ranges by the sizes of those before it.
inline Lazy<PackedRanges> pack_ranges(const AnyLazy& documents, const AnyLazy& sizes) {
  return Lazy<PackedRanges>(spotweld::apply("pack_ranges", documents, sizes));
}
/// Likewise, into a sample for the documents between each two `offsets`.
inline Lazy<PackedRanges> pack_ranges(const AnyLazy& documents, const AnyLazy& sizes,
                                      const AnyLazy& offsets) {
  return Lazy<PackedRanges>(spotweld::apply("pack_ranges", documents, sizes, offsets));
}

/// A batch of samples that are padded at their ends to `length`. A longer one is an error.
inline Lazy<RangeBatch> pad_ranges(const AnyLazy& samples, const AnyLazy& sizes, std::int64_t length) {
  return Lazy<RangeBatch>(spotweld::apply("pad_ranges", samples, sizes, length));
}

/// A batch of samples that have one size already. Another size is an error.
inline Lazy<RangeBatch> batch_ranges(const AnyLazy& samples, const AnyLazy& sizes) {
  return Lazy<RangeBatch>(spotweld::apply("batch_ranges", samples, sizes));
}

/// Crops every sample of a batch to the window `[lo, hi)`, which must lie inside its length.
inline Lazy<RangeBatch> crop_batch(const AnyLazy& batch, std::int64_t lo, std::int64_t hi) {
  return Lazy<RangeBatch>(spotweld::apply("crop_batch", batch, lo, hi));
}

/// Bools of shape (samples, length), in C order: false inside any range of the batch, and on padding.
inline Array<bool> loss_mask(const AnyLazy& batch) {
  return Array<bool>(spotweld::apply("loss_mask", batch));
}

struct PackOptions {
  std::int64_t pad_token = 0;  ///< Fills the last sample. The tokens' type must hold it.
  bool drop_last = false;      ///< Leaves out a last sample that is not full.
};

/// Samples' tokens and their loss mask, both of shape (samples, length) in C order, and their boundaries.
/// Those of a sample are 0, and then the end of each document's part in it. Padding follows the last.
template <class Token>
using Packed = detail::TupleOf<detail::VecOf<Token>, Vec<bool>, Vec<Vec<std::int64_t>>>;

namespace detail {

template <LazyValue Documents>
using LazyPacked = LazyOf<Packed<Item<ElementOf<Documents>>>>;

}  // namespace detail

/// Lays the documents that `order` lists end to end, and cuts them into samples of `length` tokens.
/// `documents` is an array of arrays of integers. The mask is false on padding, and inside each document's
/// `ranges`.
template <LazyValue Documents>
auto pack(const Documents& documents, const AnyLazy& ranges, const AnyLazy& order, std::int64_t length,
          const PackOptions& options = {}) {
  return detail::LazyPacked<Documents>(
      spotweld::apply("pack", documents, order, length, options.pad_token, options.drop_last, ranges));
}

/// The same, for documents with no ranges.
template <LazyValue Documents>
auto pack(const Documents& documents, const AnyLazy& order, std::int64_t length,
          const PackOptions& options = {}) {
  return detail::LazyPacked<Documents>(
      spotweld::apply("pack", documents, order, length, options.pad_token, options.drop_last));
}

}  // namespace spotweld
