#pragma once

// Operations on `str`. Each gives null if an argument is null. Positions start at 0, and count characters,
// which are code points. The strings that they give are views, unless their bytes are new.

#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// Throws unless `text` is UTF-8.
Expr string_constant(std::string_view text);
/// From a vec[u8] or a vec[i8]. Invalid UTF-8 is an error that names its first byte.
Expr string_from_bytes(const Expr& bytes);
/// A vec[u8].
Expr string_bytes(const Expr& text);

Expr byte_length(const Expr& text);
Expr character_length(const Expr& text);

Expr starts_with(const Expr& text, const Expr& prefix);
Expr ends_with(const Expr& text, const Expr& suffix);
/// These two take time up to the product of the lengths.
Expr contains_substring(const Expr& text, const Expr& part);
/// The first position of `part`, or -1.
Expr find_substring(const Expr& text, const Expr& part);

/// Up to `count` characters from `start`, which are integers of any type. A negative one counts as 0.
Expr substring(const Expr& text, const Expr& start, const Expr& count);

/// The pieces between separators, empty ones too, as Python's `split(separator)`. An empty separator is an
/// error.
Expr split(const Expr& text, const Expr& separator);
/// The runs between spaces, tabs, line feeds, vertical tabs, form feeds and carriage returns.
Expr words(const Expr& text);

Expr concat(const Exprs& texts);

}  // namespace spotweld::ir::ops
