#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/io/files/byte_source.h"
#include "runtime/io/files/compression.h"

namespace spotweld::io {

/// Compresses a file's contents on their way to `sink`, at the format's default level.
class Packer {
 public:
  using Sink = std::function<void(std::string_view)>;

  Packer(Compression compression, Sink sink) : sink_(std::move(sink)) {
    if (compression != Compression::none) encoder_ = StreamEncoder::make(compression);
  }

  /// The last call, and no other, must say that it is.
  void write(std::string_view bytes, bool is_last) {
    if (!encoder_) return sink_(bytes);
    Bytes from = std::as_bytes(std::span(bytes));
    for (bool is_done = false; !is_done;) {
      std::span<std::byte> room = std::as_writable_bytes(std::span(packed_));
      is_done = encoder_->encode(from, room, is_last);
      sink_({packed_.data(), packed_.size() - room.size()});
    }
  }

 private:
  Sink sink_;
  std::unique_ptr<StreamEncoder> encoder_;
  std::string packed_ = std::string(kBlockSize, '\0');
};

}  // namespace spotweld::io
