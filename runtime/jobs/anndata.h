#pragma once

// Reading AnnData's layout of a zarr group. <spotweld/anndata.h> has the contracts.

#include <filesystem>
#include <string>

#include "ir/core/expr.h"

namespace spotweld::jobs {

ir::Expr open_csr(const std::filesystem::path& group);

/// The index of the data frame "obs" or "var".
ir::Expr frame_names(const std::filesystem::path& store, const std::string& frame);

}  // namespace spotweld::jobs
