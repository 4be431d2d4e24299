#pragma once

#include "compiler/kernel/item.h"

namespace spotweld::compiler::kernel {

/// The position of `key` among the entries of `dictionary`, or -1. Either kind of index serves.
Operand find_key(Code& code, const Item& dictionary, const Item& key);

/// Asks for the memory that `find_key` will read, if its hash table is too large for the cache. `key` writes
/// the code for the key.
void prefetch_key(Code& code, const Item& dictionary, const std::function<Item()>& key);

}  // namespace spotweld::compiler::kernel
