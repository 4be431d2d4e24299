#pragma once

// What the operations on strings are written with. Positions here count bytes. A function may read its
// operands many times, so in a tree they must be atoms.

#include <cstdint>
#include <string_view>

#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops {

/// The bits of a word that no ASCII byte has.
inline constexpr std::uint64_t kHighBits = 0x8080'8080'8080'8080;

Expr as_string(const Expr& bytes);

/// Gives `function` an atom for each argument: the bytes of a string, or an integer `as_count`. `kinds` has
/// an `s` or an `n` for each, and its last stands for any more. A null gives null.
Expr with_arguments(std::string_view operation, std::string_view kinds, const Exprs& arguments,
                    const NaryFunction& function);
inline Expr with_bytes(std::string_view operation, const Exprs& texts, const NaryFunction& function) {
  return with_arguments(operation, "s", texts, function);
}

/// A vec[u8] that is data, so that another compiles nothing.
Expr bytes_input(std::string_view bytes);

/// Beyond either end lies a zero.
Expr byte_at(const Expr& bytes, const Expr& position);
/// Eight bytes as a u64, with the low ones first, and zeros past the end.
Expr word_from(const Expr& bytes, const Expr& first);
Expr bytes_between(const Expr& bytes, const Expr& first, const Expr& end);
Expr bytes_from(const Expr& bytes, const Expr& first);
Expr joined_bytes(const Exprs& parts);

/// The first position from `start` at which `part` stands, or -1. In UTF-8, a match never splits a character.
Expr find_from(const Expr& bytes, const Expr& part, const Expr& start);
Expr has_prefix(const Expr& bytes, const Expr& prefix);
Expr has_suffix(const Expr& bytes, const Expr& suffix);

Expr count_characters(const Expr& bytes);
/// The position that lies `count` characters after `start`, or the end. The count is not negative.
Expr skip_characters(const Expr& bytes, const Expr& start, const Expr& count);
/// The position that lies `count` characters before `end`, or 0.
Expr skip_characters_back(const Expr& bytes, const Expr& end, const Expr& count);

/// As `require`, where the failure's `{text 0}` quotes `bytes`.
Expr require_quoting(const Expr& condition, const Expr& value, Failure failure, const Expr& bytes);

}  // namespace spotweld::ir::ops
