#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/files/mapped_file.h"

namespace spotweld::io {

/// Collects bytes in memory, and once there are more than `most_held`, in a file in the folder for temporary
/// files. That has no name, so it is gone however the process ends.
class SpillBuffer {
 public:
  explicit SpillBuffer(std::size_t most_held) : most_held_(most_held) {}

  void append(std::span<const std::byte> bytes);
  [[nodiscard]] std::size_t size() const { return size_; }

  /// All the bytes, aligned for any scalar.
  [[nodiscard]] MappedFile finish() &&;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void spill();
  void write(std::span<const std::byte> bytes);
  [[noreturn]] void fail_to(const std::string& action) const;

  std::size_t most_held_;
  std::size_t size_ = 0;
  ArrayBuilder held_;
  std::string folder_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace spotweld::io
