#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/matrices/matrix_market.h"

namespace spotweld::io {

struct TenxFiles {
  std::filesystem::path matrix;
  std::filesystem::path features;
  std::filesystem::path barcodes;
};

/// Whether `path` does not exist, but is a folder and then the start of a matrix's name in it.
[[nodiscard]] bool is_10x_prefix(const std::filesystem::path& path);

/// The three files of a 10x Genomics folder. Where it has several samples, their names start differently, and
/// `sample` or the end of `path` says how. The path of a matrix will do too.
[[nodiscard]] TenxFiles find_10x_files(const std::filesystem::path& path,
                                       const std::optional<std::string>& sample);

/// The first field of each of `count` lines, which name the matrix's `axis`.
[[nodiscard]] std::vector<std::string> read_10x_ids(const std::filesystem::path& path, std::int64_t count,
                                                    std::string_view axis);
/// Each column of the list of features: the ids, and then any symbols and types.
[[nodiscard]] std::vector<std::vector<std::string>> read_10x_features(const std::filesystem::path& path,
                                                                      std::int64_t count);

/// Finds those files, and reads the ids and the matrix's header.
[[nodiscard]] OpenMatrix open_10x(const std::filesystem::path& folder);

}  // namespace spotweld::io
