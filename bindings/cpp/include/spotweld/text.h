#pragma once

#include <string_view>
#include <vector>

#include <spotweld/lazy.h>

namespace spotweld {

/// What a function in IR text gives for these arguments. It fuses with them, and with whatever reads it.
[[nodiscard]] SPOTWELD_API AnyLazy apply_text(std::string_view function,
                                              const std::vector<AnyLazy>& arguments);

}  // namespace spotweld
