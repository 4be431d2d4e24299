#pragma once

// Cutting a text into *units*, which are words or characters, and hashing each.

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// docs/formats.md has the rules of each version.
struct UnitRules {
  int version = 0;
  bool of_characters = false;
  bool is_wide = false;  ///< Whether a hash has 64 bits, and not 32.
};

/// A struct of one or two u32 halves.
Type unit_hash_type(const UnitRules& rules);

/// The hash of each unit of a vec[u8]. In version 2, where the bool `is_verbatim` is true, only white space
/// ends a unit.
Expr unit_hashes(const Expr& bytes, const UnitRules& rules, const Expr& is_verbatim);

/// What the hashes of units and of shingles do to a u32.
Expr mix(Expr bits);

/// A struct like the hash `like`, of what `half` gives for the number of each half.
Expr map_halves(const Expr& like, const std::function<Expr(std::size_t)>& half);

}  // namespace spotweld::ir::ops
