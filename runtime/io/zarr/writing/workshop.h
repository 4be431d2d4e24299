#pragma once

#include <cstdint>
#include <filesystem>

#include "runtime/io/zarr/store/lock.h"
#include "runtime/system/fork.h"

namespace spotweld::io::zarr {

/// A hidden folder in which an array or a group is built, and which then keeps the one that was replaced for
/// as long as lazy reads need it. zarr-python warns of a stranger in a group, so it lies outside all groups
/// if it can.
class Workshop {
 public:
  /// `target` is a real path, whose parent need not exist.
  explicit Workshop(const std::filesystem::path& target);
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// A folder that starts out empty.
  [[nodiscard]] std::filesystem::path contents() const { return path_ / "contents"; }

  /// Moves `contents` to `target`. If `displaces`, what was there becomes `contents`.
  void move_to(const std::filesystem::path& target, bool displaces) const;
  /// Removes the workshops that killed processes have left beside this one.
  void sweep() const;

 private:
  void set_up(const std::filesystem::path& target);

  std::filesystem::path path_;
  Lock lock_;  ///< Shows that the owner is alive.
  std::uint32_t forks_ = runtime::fork_count();
};

}  // namespace spotweld::io::zarr
