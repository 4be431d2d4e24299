#pragma once

#include "compiler/analysis/number_order.h"
#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::kernel {

/// Writes a stable merge sort of `vector`. `is_after` writes the test of whether its first argument belongs
/// after its second.
Item sort_vector(Code& code, const Type& element, const Item& vector,
                 const std::function<Operand(const Item&, const Item&)>& is_after);

/// Writes a call of the runtime's sort of numbers, which only a CPU has. `key` writes an element's number.
Item sort_by_numbers(Code& code, const Type& element, const Item& vector, NumberOrder order,
                     const std::function<Operand(const Item&)>& key);

}  // namespace spotweld::compiler::kernel
