#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spotweld::cli {

/// Throws if writing to `output` would replace one of the `inputs` that are given, or an .mtx or .tsv
/// in one that is a folder. Gives a notice if its name promises another format than that of `extension`.
void check_output(const std::filesystem::path& output, std::string_view extension,
                  const std::vector<std::optional<std::string>>& inputs);

}  // namespace spotweld::cli
