#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <spotweld/formats.h>

#include "runtime/io/files/input_file.h"
#include "runtime/io/numpy/zip_handles.h"

namespace spotweld::io {

/// Whether `input` starts as a zip archive does.
[[nodiscard]] bool starts_as_zip(InputFile& input);

/// An .npz file whose members are decoded on request. It ignores entries whose names do not end in ".npy".
class NpzReader {
 public:
  /// An input that cannot seek, such as a pipe, is held in memory.
  explicit NpzReader(InputFile& input);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool contains(const std::string& member) const { return entries_.contains(member); }

  /// Fails if there is no such member.
  [[nodiscard]] NpzMember read(const std::string& member) const;
  [[nodiscard]] std::map<std::string, NpzMember> read_all() const;

 private:
  std::string name_;
  std::string held_bytes_;
  ZipHandle<zip_t> archive_;
  std::map<std::string, std::uint64_t> entries_;
};

}  // namespace spotweld::io
