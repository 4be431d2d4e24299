#pragma once

#include <filesystem>
#include <optional>

namespace spotweld::formats::zarr {

/// The format of a new array or group: `wanted`, or else that of the group it is in, or else 3.
int format_for_new(const std::filesystem::path& target, std::optional<int> wanted);

/// An array's or a group's folder that appears whole or not at all: it is built under a hidden name beside
/// the target, which `commit` renames and the destructor otherwise removes.
class NewFolder {
 public:
  /// The target must be absent or an empty folder, or if `overwrites`, it may be an array or a group.
  NewFolder(const std::filesystem::path& target, bool overwrites);
  NewFolder(const NewFolder&) = delete;
  NewFolder& operator=(const NewFolder&) = delete;
  ~NewFolder();

  /// Absolute, with no links.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  /// Where to build it.
  [[nodiscard]] const std::filesystem::path& path() const { return built_; }
  /// Waits for the writers of what it replaces. It must be the last call.
  void commit();

 private:
  /// Whether the target holds something that must make way. Throws if that must not.
  [[nodiscard]] bool must_displace() const;
  void move_into_place() const;

  std::filesystem::path given_;  ///< Absolute, with its links.
  std::filesystem::path target_;
  bool overwrites_;
  std::filesystem::path workshop_;  ///< Holds `built_`, so that no reader takes it for a group's member.
  std::filesystem::path built_;
};

}  // namespace spotweld::formats::zarr
