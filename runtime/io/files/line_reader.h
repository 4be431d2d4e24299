#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <spotweld/error.h>

#include "runtime/io/files/input_file.h"
#include "runtime/io/files/text_source.h"

namespace spotweld::io {

/// Whole lines of a file, each of which ends in LF.
struct TextBlock {
  std::string text;
  std::int64_t first_line = 0;  ///< From 1.
};

/// Streams the lines of a text file. A line ends at LF, CRLF, CR or the end of the file.
class LineReader {
 public:
  explicit LineReader(InputFile& input) : text_(input) {}

  /// The next line without its ending, valid until the next call.
  std::optional<std::string_view> next();
  /// The next line, and all those after it that were read with it.
  std::optional<TextBlock> next_block();

  /// The 1-based number of the line last returned.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  [[nodiscard]] const std::string& name() const { return text_.name(); }

  /// Throws an error that names the file and the line last returned.
  [[noreturn]] void fail(const std::string& message, ErrorCode code = ErrorCode::invalid_value) const;

 private:
  /// Drops the lines already returned and appends a block. False at the end of the file.
  bool refill();
  /// Rewrites each CRLF and CR from `start` on as LF.
  void unify_line_ends(std::size_t start);

  TextSource text_;
  std::string buffer_;
  std::size_t line_start_ = 0;
  std::int64_t line_number_ = 0;
  bool after_carriage_return_ = false;
};

}  // namespace spotweld::io
