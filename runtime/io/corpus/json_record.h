#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <spotweld/corpus_types.h>

namespace spotweld::io {

/// How many bytes past the end of a line must be readable.
inline constexpr std::size_t kJsonPadding = 64;

/// A line without the blanks around it, or the byte-order mark that `cat` leaves where it joins files.
[[nodiscard]] std::string_view trimmed_record(std::string_view line);

/// Takes the wanted members from lines of JSON. Of other members, only the brackets, the quotes and the UTF-8
/// are checked, so Python's NaN may stand there. Half a surrogate pair is read as U+FFFD.
class JsonRecordParser {
 public:
  /// Valid until the next call, and while the line is.
  struct Record {
    std::string_view text;
    std::optional<std::string_view> id;
    std::string fault;  ///< Why it has no text, or else no id, if it lacks one that is wanted.
    bool has_text = false;
    bool is_malformed = false;  ///< Whether it is not JSON at all.
  };

  explicit JsonRecordParser(const JsonFields& fields);
  JsonRecordParser(const JsonRecordParser&) = delete;
  JsonRecordParser& operator=(const JsonRecordParser&) = delete;
  ~JsonRecordParser();

  [[nodiscard]] Record parse(std::string_view line);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spotweld::io
