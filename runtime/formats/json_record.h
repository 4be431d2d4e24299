#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <spotweld/corpus_types.h>

namespace spotweld::formats {

/// How many bytes past the end of a line must be readable.
inline constexpr std::size_t kJsonPadding = 64;

/// Takes the wanted members from lines that each hold a JSON object. Of other members, only the brackets, the
/// quotes and the UTF-8 are checked, so Python's NaN may stand there.
class JsonRecordParser {
 public:
  /// Valid until the next call, and while the line is.
  struct Record {
    std::string_view text;
    std::string_view id;
    std::string fault;  ///< What is wrong with the line, if anything.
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

}  // namespace spotweld::formats
