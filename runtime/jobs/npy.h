#pragma once

// .npy files as values, with their times and halves. <spotweld/npy.h> has the contracts.

#include <filesystem>
#include <string>
#include <string_view>

#include "ir/ops/scalar/literals.h"
#include "runtime/engine/engine.h"

namespace spotweld::jobs {

ir::Expr load_npy(const std::filesystem::path& path);
void save_npy(const std::filesystem::path& path, const ir::Expr& values, runtime::Engine& engine);

/// The vector that i64s on the host mean as a `dtype` such as "<M8[ns]". `name` is for errors.
ir::ops::Constant from_numpy_times(const std::string& name, const ir::Chunk& counts, std::string_view dtype);

}  // namespace spotweld::jobs
