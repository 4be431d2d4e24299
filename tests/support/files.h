#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace spotweld::testing {

/// A new, empty folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Creates or replaces the file `name`, and any folders on the way to it. Returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

/// The folder of public data files, where it exists: $SPOTWELD_TEST_DATA, or else ../shared/data.
[[nodiscard]] std::optional<std::filesystem::path> shared_data();

/// A path in the checkout, which is $SPOTWELD_TEST_CHECKOUT if it has moved since the build.
[[nodiscard]] std::filesystem::path in_checkout(const std::filesystem::path& path);

[[nodiscard]] std::string file_contents(const std::filesystem::path& path);

/// The bytes of a gzip file that holds `contents`.
[[nodiscard]] std::string gzipped(std::string_view contents);

}  // namespace spotweld::testing
