#pragma once

// Branches and loops that carry whole items.

#include <utility>

#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::kernel {

/// Writes both branches, and gives the item of the one that ran. Cheap, pure branches become a select.
Item choose(Code& code, Operand condition, const std::function<Item()>& on_true,
            const std::function<Item()>& on_false);

/// Applies `step`, which gives the next state and whether to go on, at least once. Its builders stay the
/// same.
Item iterate(Code& code, Item initial, const std::function<std::pair<Item, Operand>(const Item&)>& step);

}  // namespace spotweld::compiler::kernel
