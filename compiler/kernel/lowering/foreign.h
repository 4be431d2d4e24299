#pragma once

#include "compiler/kernel/lowering/item.h"
#include "ir/core/expr.h"

namespace spotweld::compiler::kernel {

/// Lays the arguments out as C does, calls the host's function, and copies its result. Not in lanes.
Item call_foreign(Code& code, const ir::Extern& call, const std::vector<Item>& arguments);

}  // namespace spotweld::compiler::kernel
