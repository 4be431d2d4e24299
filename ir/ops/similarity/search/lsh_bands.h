#pragma once

// Bands are the struct {count, samples in each}, of i64s. docs/minhash.md gives the rules for choosing them.

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Gives the least similarity of two rows that match, or throws in the name of `operation`.
double checked_threshold(const std::string& operation, double threshold);

/// A struct of two integers as bands. Any other type is an error of `operation`.
Expr as_bands(const std::string& operation, const Expr& pair);

/// The bands that err least about an f64 `threshold` from 0 to 1, for 1 or more `samples`. With
/// `needs_recall`, only bands that nearly always find a pair 0.1 above it, or halfway to 1 if that is less,
/// may be chosen.
Expr choose_bands(const Expr& threshold, const Expr& samples, bool needs_recall);

/// The most samples that a band can have, if nearly every pair 0.05 above `threshold` is to share a *small*
/// bucket, even where a template gives all the rows a similarity 0.05 below it.
std::int64_t exact_band_size(double threshold, std::int64_t samples);

}  // namespace spotweld::ir::ops
