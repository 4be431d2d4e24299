#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include <spotweld/formats.h>

namespace spotweld::io {

/// The first field of each row of a table, unquoted and trimmed. Rows that hold nothing are skipped, as
/// are "# " comments above the first. Only the first row may have an empty id, as a data frame's header has.
///
/// Without a `separator`, it is the one on Excel's "sep=" line, or else the first row with a tab or a comma
/// decides, and prefers the tab.
[[nodiscard]] std::vector<ListedId> read_first_column(const std::filesystem::path& path,
                                                      std::optional<char> separator);

}  // namespace spotweld::io
