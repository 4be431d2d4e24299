#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/formats.h>

namespace spotweld {

struct IdList {
  std::vector<ListedId> ids;
  std::vector<std::string> first_row;  ///< All its fields, whether or not it is a header.
};

/// Reads one column of a list or a table in a text file. With a `field`, the first row is a header, and the
/// ids are those under that name. Without, they are those of `read_ids`: the first field of every row.
SPOTWELD_API IdList read_id_list(const std::filesystem::path& path,
                                 const std::optional<std::string>& field = std::nullopt);

}  // namespace spotweld
