#pragma once

#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::kernel {

/// Writes a stable merge sort of `vector`. `is_after` writes the test of whether its first argument belongs
/// after its second.
Item sort_vector(Code& code, const Type& element, const Item& vector,
                 const std::function<Operand(const Item&, const Item&)>& is_after);

}  // namespace spotweld::compiler::kernel
