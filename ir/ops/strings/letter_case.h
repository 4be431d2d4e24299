#pragma once

// Upper and lower case, by Unicode's simple mappings, which give one character for each.

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// How two strings are matched. In the order of the option `case`.
enum class Case : std::uint8_t { sensitive, insensitive, ascii };

/// The bytes of a string in the form in which they are matched. It is a lazy graph.
Expr folded_bytes(const Expr& bytes, Case matching);

/// These take and give a `str`, and change only its ASCII letters.
Expr lower_ascii(const Expr& text);
Expr upper_ascii(const Expr& text);

}  // namespace spotweld::ir::ops
