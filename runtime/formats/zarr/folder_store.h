#pragma once

#include <filesystem>

#include "runtime/formats/zarr/store.h"

namespace spotweld::formats::zarr {

/// A folder. Beside zarr's own files it holds only hidden ones: ".spotweld.lock" once it has been written to,
/// and ".NAME.tmp" while NAME is being replaced. The next writer of NAME clears what a killed one left.
class FolderStore : public Store {
 public:
  explicit FolderStore(const std::filesystem::path& path);

  /// Absolute, so that it outlasts a change of the working folder.
  [[nodiscard]] const std::string& root() const { return root_; }

  [[nodiscard]] std::string name(std::string_view key) const override;
  [[nodiscard]] std::unique_ptr<StoredFile> open(std::string_view key) const override;
  [[nodiscard]] std::vector<std::string> list() const override;
  [[nodiscard]] Identity identity() const override;
  void replace(std::string_view key, Bytes contents) const override;
  void remove(std::string_view key) const override;
  [[nodiscard]] Lock lock(std::string_view key, Hold hold) const override;
  [[nodiscard]] Lock pin() const override;

 private:
  [[nodiscard]] std::string path_of(std::string_view key) const;

  std::string root_;  ///< It ends in a slash.
};

}  // namespace spotweld::formats::zarr
