#pragma once

// Operations that compute nothing. They follow NumPy, and throw in the name of the one that is called.

#include "ir/ops/dense/tensor.h"

namespace spotweld::ir::dense {

using Axes = std::vector<std::size_t>;

/// An axis, which counts from the end if it is negative.
std::size_t axis_of(std::string_view operation, std::int64_t axis, std::size_t rank);
/// The same for several, which must differ.
Axes axes_of(std::string_view operation, std::span<const std::int64_t> axes, std::size_t rank);

/// What one part of a key takes of an axis, as Python writes it.
struct Subscript {
  enum class Kind : std::uint8_t { slice, index, new_axis, ellipsis };

  Kind kind = Kind::slice;
  std::optional<std::int64_t> start;  ///< Or the index.
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// The same for a known extent. A new axis has no `source`.
struct Selection {
  std::optional<std::size_t> source;
  std::int64_t start = 0;
  std::int64_t count = 1;
  std::int64_t step = 1;
  bool is_kept = true;
};

/// Each axis is the source of one selection. An axis whose extent is not known can only be taken whole.
std::vector<Selection> resolve(const Shape& shape, std::span<const Subscript> key);
Tensor select(const Tensor& tensor, std::span<const Selection> selections);
/// Part of one axis.
Tensor narrow(const Tensor& tensor, std::size_t axis, std::int64_t start, std::int64_t count,
              std::int64_t step = 1);

/// Axis `i` of the result is `order[i]` of `tensor`.
Tensor transpose(const Tensor& tensor, const Axes& order);
/// The order that undoes `order`.
Axes inverse(const Axes& order);
/// The order that puts `axis` last.
Axes with_last(std::size_t axis, std::size_t rank);
/// The axes from that of the longest stride to that of the shortest. Those that have none stay in place.
Axes memory_order(const Tensor& tensor);

/// One extent may be -1. If the size is not known, that must be the first.
Tensor reshape(const Tensor& tensor, const Shape& shape);
/// Whether NumPy reshapes such an array with no copy.
bool reshapes_in_place(const Shape& from, const Shape& strides, const Shape& to);

/// An extent that is not known is taken not to be 1, and is checked at evaluation.
Tensor broadcast_to(std::string_view operation, const Tensor& tensor, const Shape& shape,
                    const std::optional<Expr>& rows = std::nullopt);
Shape broadcast_shape(std::string_view operation, std::span<const Tensor> tensors);

/// The elements whose indices on the two axes differ by `offset`, as a last axis in their place.
Tensor diagonal(const Tensor& tensor, std::int64_t offset, std::size_t first, std::size_t second);
/// With a last axis, along which lie the `size` elements from each place on `axis`.
Tensor sliding_windows(const Tensor& tensor, std::size_t axis, std::int64_t size);

}  // namespace spotweld::ir::dense
