#pragma once

#include <filesystem>

#include "runtime/io/matrices/matrix_market.h"

namespace spotweld::io {

/// Finds the three files of a 10x Genomics folder, and reads the ids and the matrix's header.
[[nodiscard]] OpenMatrix open_10x(const std::filesystem::path& folder);

}  // namespace spotweld::io
