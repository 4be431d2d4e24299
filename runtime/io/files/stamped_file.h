#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <sys/stat.h>

#include "runtime/system/descriptor.h"

namespace spotweld::io {

/// An open file that tells whether it has been written to since. Another that takes its name leaves it as it
/// was. Any thread may use it.
class StampedFile {
 public:
  explicit StampedFile(const std::filesystem::path& path);

  [[nodiscard]] int descriptor() const { return file_.number(); }
  [[nodiscard]] std::int64_t size() const { return opened_.st_size; }

  /// What was read before a call that does not throw is what the file held when it was opened.
  void check_unchanged() const;
  /// The same for what was read through its path.
  void check_in_place() const;

 private:
  void compare(int result, const struct stat& now) const;

  std::string name_;
  std::filesystem::path absolute_;
  Descriptor file_;
  struct stat opened_{};
};

}  // namespace spotweld::io
