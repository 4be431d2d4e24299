#pragma once

#include <filesystem>

#include "runtime/io/matrices/matrix_market.h"

namespace spotweld::io {

/// Picks a matrix's reader by what the file holds, whatever it is called.
[[nodiscard]] OpenMatrix open_matrix(const std::filesystem::path& path);

}  // namespace spotweld::io
