#pragma once

// The file of weighted minhash's variables. docs/formats.md describes it.

#include <array>
#include <filesystem>
#include <string_view>

#include <spotweld/formats.h>

namespace spotweld::io {

inline constexpr std::array<std::string_view, 3> kVariableNames = {"r", "ln_c", "beta"};

/// In the order of their names.
using VariableArrays = std::array<DenseArray, kVariableNames.size()>;

/// Leaves the arrays' types, shapes and values for the caller to check.
[[nodiscard]] VariableArrays read_minhash_variables(const std::filesystem::path& path);
void write_minhash_variables(const std::filesystem::path& path, const VariableArrays& arrays);

}  // namespace spotweld::io
