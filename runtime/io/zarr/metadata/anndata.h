#pragma once

// The attributes by which AnnData says what a group holds.

#include <cstdint>
#include <filesystem>
#include <string>

namespace spotweld::io::zarr {

inline constexpr const char* kEncoding = "encoding-type";
inline constexpr const char* kEncodingVersion = "encoding-version";

/// Of a group of the arrays "indptr", "indices" and "data", as the text of a JSON object.
std::string sparse_attributes(std::int64_t rows, std::int64_t columns, bool is_by_columns = false);

/// Empty unless `group` is a readable group, and has such a string.
std::string group_attribute(const std::filesystem::path& group, const char* name);

}  // namespace spotweld::io::zarr
