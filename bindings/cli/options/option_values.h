#pragma once

// Readers for the values of options. Each throws a `UsageError` that says what it takes.

#include <cstdint>
#include <string>
#include <string_view>

#include <spotweld/context.h>
#include <spotweld/settings.h>

namespace spotweld::cli {

/// A decimal integer from `least` to `most`.
[[nodiscard]] std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

/// A decimal number from 0 to 1.
[[nodiscard]] double parse_share(std::string_view text);

/// Adds a setting, once the library has accepted it. A refusal does not repeat the key.
void add_setting(Settings& settings, const std::string& key, const std::string& text);
/// The same for "KEY=VALUE". A refusal names the key.
void add_setting(Settings& settings, const std::string& assignment);

/// Options that the library refuses as bad values are a `UsageError`.
[[nodiscard]] Context make_context(const Options& options);

[[nodiscard]] Stage parse_stage(std::string_view text);

/// A path to write to, where "-" is standard output.
[[nodiscard]] std::string parse_output(std::string_view text);

}  // namespace spotweld::cli
