#pragma once

// anndata sees only the members of a data frame that its attribute "column-order" names.

#include <filesystem>
#include <optional>
#include <string>

namespace spotweld::io::zarr {

/// The column of a data frame that a new array at `target` is, or completes as its last part.
std::optional<std::filesystem::path> column_made_by(const std::filesystem::path& target);

/// The attributes that the data frame around `column` needs to list it. Nothing if they need no change.
std::optional<std::string> attributes_listing(const std::filesystem::path& column);

}  // namespace spotweld::io::zarr
