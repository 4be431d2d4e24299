#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "runtime/io/files/byte_source.h"

namespace spotweld::io {

/// Streams lines of up to 4 GiB, byte for byte. Each has the LF that ends it, which the last may lack.
class ExactLines {
 public:
  /// `line_feed` is that character in the source's encoding, and must outlive this.
  explicit ExactLines(ByteSource& source, std::string_view line_feed = "\n")
      : source_(source), line_feed_(line_feed) {}

  /// The next line, which is empty only at the end. Valid until the next call.
  std::string_view next();
  /// The same, but `next` will give it too. `ahead` is the size of lines, already peeked at, to look past.
  std::string_view peek(std::size_t ahead = 0);
  /// Takes all the lines that are left.
  void append_rest(std::string& text);

 private:
  ByteSource& source_;
  std::string_view line_feed_;
  std::string buffer_;
  std::size_t start_ = 0;
};

}  // namespace spotweld::io
