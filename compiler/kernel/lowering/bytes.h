#pragma once

// Vectors of bytes, a word or a register at a time.

#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::kernel {

bool holds_bytes(const Item& vector);

/// Up to 8 bytes from `start` on as a u64, low ones first, with zeros past the end.
Operand word_at(Code& code, const Item& bytes, Operand start);

/// As `ir::ByteOp` has them.
Operand same_bytes(Code& code, const Item& left, const Item& right);
Operand compare_bytes(Code& code, const Item& left, const Item& right);
Operand find_bytes(Code& code, const Item& bytes, const Item& part);

}  // namespace spotweld::compiler::kernel
