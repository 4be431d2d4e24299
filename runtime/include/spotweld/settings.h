#pragma once

#include <map>
#include <string>
#include <string_view>

#include <spotweld/export.h>
#include <spotweld/options.h>

namespace spotweld {

/// Values by the keys that Weld gives them, such as {"weld.threads", "4"}.
using Settings = std::map<std::string, std::string>;

/// `options`, changed as the settings say. A key of Weld's that has no counterpart here does nothing. Throws
/// `invalid_value` for any other key, and for a value that does not suit its key.
[[nodiscard]] SPOTWELD_API Options with_settings(const Settings& settings, Options options = {});

/// A stage by its name, which for `Stage::assembly` is "asm". Throws `invalid_value` for any other text.
[[nodiscard]] SPOTWELD_API Stage parse_stage(std::string_view name);

}  // namespace spotweld
