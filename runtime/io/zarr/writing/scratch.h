#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "runtime/io/zarr/store/folder_store.h"
#include "runtime/system/fork.h"

namespace spotweld::io::zarr {

/// This process's hidden folder in an array, for chunks that are staged and chunks that are saved for lazy
/// reads. zarr-python does not look inside an array for members. The folder goes with its last user, or if
/// the process is killed, when another next writes to the array. Any thread may use it.
class Scratch {
 public:
  /// The one that is in use, or else a new one. The caller keeps the array from being overwritten.
  static std::shared_ptr<Scratch> of(const FolderStore& array);

  explicit Scratch(const FolderStore& array);
  ~Scratch();

  /// A key of the array's, in this folder, that has not been given before.
  [[nodiscard]] std::string new_key() { return folder_ + '/' + std::to_string(next_number_++); }
  /// Removes such a file, which need not exist.
  void discard(const std::string& key) const noexcept;

 private:
  /// In a forked child, the folder is the parent's.
  [[nodiscard]] bool is_own() const { return runtime::fork_count() == forks_; }
  void sweep() const;

  FolderStore array_;
  std::string folder_;
  Lock lock_;  ///< Shows that the folder's owner is alive.
  std::atomic<std::uint64_t> next_number_ = 0;
  std::uint32_t forks_ = runtime::fork_count();
};

}  // namespace spotweld::io::zarr
