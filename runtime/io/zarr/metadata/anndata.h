#pragma once

// The attributes by which AnnData says what a group holds.

#include <cstdint>
#include <filesystem>
#include <string>

#include "runtime/io/zarr/store/store.h"

namespace spotweld::io::zarr {

inline constexpr const char* kEncoding = "encoding-type";
inline constexpr const char* kEncodingVersion = "encoding-version";

/// A group of the arrays "indptr", "indices" and "data".
struct SparseLayout {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool is_by_columns = false;
};

SparseLayout load_sparse_layout(const Store& group);
std::string csr_attributes(std::int64_t rows, std::int64_t columns);

/// Empty unless `group` is a readable group, and has such a string.
std::string group_attribute(const std::filesystem::path& group, const char* name);

/// The name of the member that holds a data frame's index.
std::string load_index_name(const Store& group);

}  // namespace spotweld::io::zarr
