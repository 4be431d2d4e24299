#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/io/files/byte_source.h"
#include "runtime/io/files/input_file.h"

namespace spotweld::io {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// What a file's byte-order mark says. With none, it is UTF-8.
struct Encoding {
  std::string_view mark;
  std::string_view line_feed = "\n";
  const char* name = "UTF-8";  ///< As iconv knows it.

  [[nodiscard]] bool is_utf8() const { return line_feed.size() == 1; }
};

/// Whether the first 8 KiB of `input` have no character zero. It consumes nothing.
[[nodiscard]] bool is_text(InputFile& input);

/// The text of `input` without its byte-order mark. UTF-16 becomes UTF-8, and other bytes pass unchanged.
class TextSource final : public ByteSource {
 public:
  /// Throws unless `is_text(input)`.
  explicit TextSource(InputFile& input);

  std::size_t read(std::span<char> buffer) override;

  [[nodiscard]] const Encoding& encoding() const { return encoding_; }

 private:
  /// Refills `decoded_`. False at the end of the input.
  bool decode_block();

  InputFile& input_;
  Encoding encoding_;
  std::shared_ptr<void> converter_;  ///< None for UTF-8.
  std::string undecoded_;            ///< The start of a character that the last block cut.
  std::string decoded_;
  std::int64_t line_ = 1;
};

}  // namespace spotweld::io
