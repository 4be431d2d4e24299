#pragma once

#include "compiler/kernel/item.h"

namespace spotweld::compiler::kernel {

/// The position of `key` among the entries of `dictionary`, or -1. Either kind of index serves.
Operand find_key(Code& code, const Item& dictionary, const Item& key);

}  // namespace spotweld::compiler::kernel
