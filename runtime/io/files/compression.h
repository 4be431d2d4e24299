#pragma once

// zlib and zstd behind one interface, for whole files and for the chunks of stores. A call takes the bytes
// that it has used off the front of `from`, and those that it has filled off the front of `to`. One thread
// at a time may use an object, which keeps its memory from one stream to the next.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace spotweld::io {

using Bytes = std::span<const std::byte>;

enum class Compression : std::uint8_t { none, gzip, zlib, zstd };

inline constexpr std::size_t kCompressionMagicSize = 4;

/// gzip, zstd or none, by the first `kCompressionMagicSize` bytes of a file.
[[nodiscard]] Compression compression_of(std::string_view magic);

/// Decodes a stream of one or more frames (gzip's members), as bgzip and `cat` make.
class StreamDecoder {
 public:
  /// zstd's window may be 128 MiB, or 2 GiB, as `zstd --long=31` makes it.
  enum class Window : std::uint8_t { usual, large };

  /// `compression` is not `none`.
  [[nodiscard]] static std::unique_ptr<StreamDecoder> make(Compression compression, Window window);

  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;
  virtual ~StreamDecoder() = default;

  /// Starts another stream.
  void reset();
  /// Goes on until `to` is full, or else `from` is empty. With `is_last`, nothing follows `from`. A stream
  /// that is corrupt or cut short is a `Fault`.
  void decode(Bytes& from, std::span<std::byte>& to, bool is_last);
  /// Whether `stream` is whole, says that it holds `size` bytes, and has no checksum of those to verify.
  [[nodiscard]] virtual bool may_stop_early(Bytes stream, std::size_t size) const = 0;

 protected:
  explicit StreamDecoder(std::string_view format) : format_(format) {}

  virtual void start_frame() = 0;
  /// Gives whether a frame has ended.
  virtual bool step(Bytes& from, std::span<std::byte>& to) = 0;
  virtual void skip_padding(Bytes& /*from*/) const {}
  [[noreturn]] void refuse_corrupt(std::string_view cause) const;

 private:
  std::string_view format_;
  bool is_in_frame_ = true;
};

/// Encodes streams, each of one frame with a checksum.
class StreamEncoder {
 public:
  /// `compression` is not `none`. Without a `level`, it takes the format's default.
  [[nodiscard]] static std::unique_ptr<StreamEncoder> make(Compression compression,
                                                           std::optional<int> level = std::nullopt);

  StreamEncoder() = default;
  StreamEncoder(const StreamEncoder&) = delete;
  StreamEncoder& operator=(const StreamEncoder&) = delete;
  virtual ~StreamEncoder() = default;

  /// The most that a whole stream of `size` bytes can take.
  [[nodiscard]] virtual std::size_t bound(std::size_t size) = 0;
  /// Gives true once `from` is used up and, with `is_last`, the stream has ended. Until then, call it again,
  /// with room in `to`.
  [[nodiscard]] virtual bool encode(Bytes& from, std::span<std::byte>& to, bool is_last) = 0;
};

}  // namespace spotweld::io
