#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/files/line_reader.h"

namespace spotweld::io {

/// Streams the rows of a table, whose fields may be quoted as in RFC 4180. Rows that hold nothing are
/// skipped, as are "# " comments above the first.
class TableReader {
 public:
  /// Without a `separator`, it is the one on Excel's "sep=" line, or else in the first row, outside quotes: a
  /// tab, or else the first comma or semicolon. If that row has none, each row is one field.
  TableReader(InputFile& input, std::optional<char> separator) : lines_(input), separator_(separator) {}

  /// Replaces `fields` with those of the next row, up to 2^20, unquoted and trimmed. False at the end.
  bool next(std::vector<std::string>& fields);

  /// The line on which the last row started.
  [[nodiscard]] std::int64_t line() const { return line_; }
  /// The comma or the semicolon that was taken from the first row, if it might be part of an unquoted field.
  [[nodiscard]] std::optional<char> inferred_separator() const { return inferred_; }
  /// Throws an error that names the file and that line.
  [[noreturn]] void fail(const std::string& message) const;

 private:
  bool take_preamble(std::string_view line);
  void infer_separator(std::string_view line);
  void take_field(std::string& field);
  std::string take_quoted();

  LineReader lines_;
  std::optional<char> separator_;
  std::optional<char> inferred_;
  std::string_view rest_;  ///< What is left of the current line.
  std::int64_t line_ = 0;
};

}  // namespace spotweld::io
