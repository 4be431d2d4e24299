#pragma once

// From documents' ranges to a batch and its loss mask. `documents` and `samples` are as `crop_ranges` takes
// them, and `sizes` holds an integer for each. A batch is {vec[vec[{i64, i64}]], vec[i64], i64}: each
// sample's ranges, each sample's size without its padding, and the length of them all.

#include <optional>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Joins the documents between each two `offsets`, or else all of them, and shifts each one's ranges by the
/// sizes of those before it. Gives the samples' {ranges, sizes}, in i64.
Expr pack_ranges(const Expr& documents, const Expr& sizes, const std::optional<Expr>& offsets);

/// The batch of samples that are padded to `sample_length`, an i64. A longer one is an error.
Expr pad_ranges(const Expr& samples, const Expr& sizes, const Expr& sample_length);

/// The batch of samples that have one size.
Expr batch_ranges(const Expr& samples, const Expr& sizes);

/// The batch of each sample's positions `[lo, hi)`, which are i64 and must lie inside it.
Expr crop_batch(const Expr& batch, const Expr& lo, const Expr& hi);

/// A bool for each position of each sample in turn: false inside any range and on padding.
Expr loss_mask(const Expr& batch);

}  // namespace spotweld::ir::ops
