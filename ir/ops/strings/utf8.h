#pragma once

// UTF-8 at the level of bytes.

#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Throws a type error about `operation` unless `type` is vec[u8] or vec[i8].
void expect_bytes(std::string_view operation, const Type& type);
/// Either of those as a vec[u8].
Expr unsigned_bytes(const Expr& bytes);

/// Whether a u8 of valid UTF-8 is the first of its character.
Expr starts_character(const Expr& byte);

Expr is_ascii(const Expr& bytes);
/// The i64 number of bytes in the character that `lead` starts. It reads `lead` many times.
Expr character_width(const Expr& lead);

// These two give lazy graphs. A code point is an i64.
Expr decode_character(const Expr& bytes, const Expr& start);
/// Merges its bytes into an appender.
Expr encode_character(const Expr& builder, const Expr& code);

/// A vec[u8] as a string. If it is not UTF-8, `operation` fails, and names the first byte that starts no
/// valid character, counting from `offset`. Overlong forms, surrogates and code points past U+10FFFF are
/// invalid.
Expr validate_utf8(std::string_view operation, const Expr& bytes, const Expr& offset);

}  // namespace spotweld::ir::ops
