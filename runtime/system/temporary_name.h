#pragma once

#include <filesystem>
#include <random>

#include <fmt/core.h>

namespace spotweld::io {

/// A new hidden name in the folder of `target`, from which a rename can replace it.
inline std::filesystem::path temporary_beside(const std::filesystem::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".spotweld-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace spotweld::io
