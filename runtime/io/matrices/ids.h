#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <spotweld/id_list.h>

namespace spotweld::io {

/// `read_id_list`, for a file whose separator may be known.
[[nodiscard]] IdList read_id_column(const std::filesystem::path& path,
                                    const std::optional<std::string>& field, std::optional<char> separator);

}  // namespace spotweld::io
