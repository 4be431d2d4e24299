#pragma once

// Bands are the struct {count, samples in each}, of i64s. docs/minhash.md gives the rules for choosing them.

#include "ir/build.h"

namespace spotweld::ir::ops {

/// The bands that err least about an f64 `threshold` from 0 to 1, for 1 or more `samples`. With
/// `needs_recall`, only bands that nearly always find a pair 0.1 above it, or halfway to 1 if that is less,
/// may be chosen.
Expr choose_bands(const Expr& threshold, const Expr& samples, bool needs_recall);

}  // namespace spotweld::ir::ops
