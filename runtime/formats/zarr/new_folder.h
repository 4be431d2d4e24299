#pragma once

#include <filesystem>

namespace spotweld::formats::zarr {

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
  /// It must be the last call.
  void commit();

 private:
  /// Whether the target holds something that must make way. Throws if that must not.
  [[nodiscard]] bool must_displace() const;

  std::filesystem::path target_;
  bool overwrites_;
  std::filesystem::path workshop_;  ///< Holds `built_`, so that no reader takes it for a group's member.
  std::filesystem::path built_;
};

}  // namespace spotweld::formats::zarr
