#pragma once

// The hashes of a text's runs of units. They are a format, which docs/formats.md describes.

#include <string_view>

#include "ir/core/build.h"
#include "ir/ops/strings/text_units.h"

namespace spotweld::ir::ops {

struct ShingleRules {
  UnitRules units;
  Expr size;  ///< The units in a shingle: an i64 of 1 or more.
};

inline constexpr int kNewestShingles = 2;

/// For 32-bit hashes. Throws in the name of `operation` if there are no such shingles.
ShingleRules shingle_rules(const std::string& operation, std::int64_t size, bool of_characters,
                           std::int64_t version);

/// A string or a vector of bytes as a vec[u8], and a null one as empty. Other types are errors of
/// `operation`.
Expr text_bytes(std::string_view operation, const Expr& text);

/// For each of a vector of texts, the u32 or u64 hash of each shingle.
Expr shingles(const Expr& texts, const ShingleRules& rules);

/// The hashes by which a vec[u8] is compared with others. They are its shingles', if it has two or more. A
/// shorter text has one hash, of all of it, punctuation included, and a blank one has none.
Expr compared_hashes(const Expr& bytes, const ShingleRules& rules);

}  // namespace spotweld::ir::ops
