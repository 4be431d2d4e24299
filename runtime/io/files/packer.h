#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "runtime/io/files/input_file.h"

namespace spotweld::io {

/// Compresses a stream, at the format's default level and with its checksum.
class Packer {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// What it makes goes to `sink`.
  [[nodiscard]] static std::unique_ptr<Packer> make(Compression compression, Sink sink);

  Packer() = default;
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  virtual ~Packer() = default;

  /// The last call, and no other, must say that it is.
  virtual void write(std::string_view bytes, bool is_last) = 0;
};

}  // namespace spotweld::io
