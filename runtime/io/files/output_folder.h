#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "runtime/system/file_writer.h"

namespace spotweld::io {

/// A folder that appears whole or not at all: files go to a temporary one beside the target, which `commit`
/// renames and the destructor otherwise removes. The target must be absent or empty.
class OutputFolder {
 public:
  using Write = std::function<void(std::string_view)>;

  /// Each folder gives others no more access than the one in its place under `model`, or than the umask does.
  OutputFolder(std::filesystem::path target, std::filesystem::path model);

  /// Creates the file `name`, and the folders on the way to it, with what `fill` writes. The umask applies to
  /// `permissions`. Any thread may call it.
  void add(const std::filesystem::path& name, std::filesystem::perms permissions,
           const std::function<void(const Write&)>& fill) const;

  /// Publishes the folder, and syncs it. It must be the last call.
  void commit();

 private:
  void make_folders(const std::filesystem::path& name) const;

  std::filesystem::path target_;
  std::filesystem::path model_;
  StagedPath staged_;
};

}  // namespace spotweld::io
