#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/cache/digest.h"

namespace spotweld::runtime {

/// Compiled code on disk, a file for each key, which any number of threads and processes share. Whatever is
/// wrong with the folder or a file, the code is only absent. It uses no folder that another user can write
/// to.
class CodeFolder {
 public:
  /// With an empty `path`, it keeps nothing.
  CodeFolder(std::filesystem::path path, std::int64_t byte_limit)
      : path_(std::move(path)), byte_limit_(byte_limit) {}

  [[nodiscard]] std::optional<std::string> read(const Digest& key) const;
  /// Every so often, it also removes the files that were used longest ago, until the rest fit the limit.
  void write(const Digest& key, std::string_view code) const;

 private:
  std::filesystem::path path_;
  std::int64_t byte_limit_;
};

}  // namespace spotweld::runtime
