#pragma once

// Asking for memory before it is needed.

#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::kernel {

/// Whether `vector` is too large to stay in a core's own cache.
Operand is_uncached(Code& code, const Item& vector);

/// Asks for an element, which need not exist.
void prefetch_element(Code& code, const Storage& storage, Operand index);

/// The same for an element of a table, if that is uncached and the lanes look into it far apart. `index`
/// writes the code for the index.
void prefetch_scattered(Code& code, const Item& table, const std::function<Operand()>& index);

}  // namespace spotweld::compiler::kernel
