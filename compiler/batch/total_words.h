#pragma once

// A flat value as a struct of 64-bit scalars, each of which has the bits of a kernel's word.

#include "ir/core/expr.h"

namespace spotweld::compiler {

ir::Expr words_of(const ir::Expr& value);
/// `words` is read many times.
ir::Expr from_words(const ir::Expr& words, const Type& type);

}  // namespace spotweld::compiler
