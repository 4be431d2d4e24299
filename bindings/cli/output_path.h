#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spotweld::cli {

/// Throws if writing to `output` would replace one of the `inputs` that are given, or a file that is read
/// from one that is a 10x folder. Gives a notice if its name promises another format than that of
/// `extension`.
void check_output(const std::filesystem::path& output, std::string_view extension,
                  const std::vector<std::optional<std::string>>& inputs);

}  // namespace spotweld::cli
