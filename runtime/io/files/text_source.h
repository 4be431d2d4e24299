#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/io/files/byte_source.h"
#include "runtime/io/files/input_file.h"

namespace spotweld::io {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

/// Whether the start of `input` is that of text: of no format that `TextSource` refuses, and with no
/// character zero. UTF-16 without a mark must have no other unusual control either. It consumes nothing.
[[nodiscard]] bool is_text(InputFile& input);

/// The text of `input` without its byte-order mark. UTF-16 becomes UTF-8, and other bytes pass unchanged.
/// Refuses, by name, the binary formats that are commonly given in place of text.
class TextSource final : public ByteSource {
 public:
  explicit TextSource(InputFile& input);

  std::size_t read(std::span<char> buffer) override;

  /// The byte-order mark that was taken from `input`, if any.
  [[nodiscard]] std::string_view mark() const { return mark_; }
  [[nodiscard]] std::optional<std::endian> utf16() const { return utf16_; }
  /// Whether `read` has thrown because what it took for UTF-16, with no mark to say so, is not.
  [[nodiscard]] bool has_guessed_wrong() const { return is_broken_ && mark_.empty(); }

 private:
  [[noreturn]] void fail_to_decode(const std::string& message);
  /// Refills `decoded_`. False at the end of the input.
  bool decode_utf16_block();

  InputFile& input_;
  std::string_view mark_;
  std::optional<std::endian> utf16_;
  std::string decoded_;
  char32_t high_surrogate_ = 0;  ///< The first half of a pair, or 0.
  bool is_broken_ = false;
};

}  // namespace spotweld::io
