// Between the words in which Arrow stores a fixed-width value, and that value.
#pragma once

#include <string>

#include "ir/core/expr.h"
#include "runtime/io/arrow/field.h"

namespace spotweld::arrow {

/// The field's one scalar, or the struct of its words.
Type words_type(const Field& field);

/// Whether those are just what stores the field's `leaf_type`, with nothing to check.
bool has_our_words(const Field& field);

/// The value of the field's `leaf_type`. A decimal with more digits than its type is an error at `place`.
ir::Expr from_words(const Field& field, const ir::Expr& words, const std::string& place);

/// The inverse. It gives `value` itself if copying what stores that, narrowed or with its sign, will do.
ir::Expr to_words(const Field& field, const ir::Expr& value, const std::string& place);

}  // namespace spotweld::arrow
