#include "runtime/io/files/exact_lines.h"

#include <span>
#include <utility>

#include "runtime/system/file_error.h"

namespace spotweld::io {

constexpr std::size_t kLongestRecord = std::size_t{1} << 32;

std::string_view ExactLines::next() {
  const std::string_view line = peek();
  start_ += line.size();
  return line;
}

void ExactLines::append_rest(std::string& text) {
  text.append(buffer_, start_);
  buffer_.resize(kBlockSize);
  while (const std::size_t count = source_.read(buffer_)) text.append(buffer_, 0, count);
  start_ = buffer_.size();
}

std::string_view ExactLines::peek(std::size_t ahead) {
  for (std::size_t searched = ahead;;) {
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    for (std::size_t at = rest.find(line_feed_, searched); at != std::string_view::npos;
         at = rest.find(line_feed_, at + 1)) {
      if (at % line_feed_.size() == 0) return rest.substr(ahead, at + line_feed_.size() - ahead);
    }
    searched = rest.size();
    if (searched - ahead > kLongestRecord) fail(source_.name(), "a line is longer than 4 GiB");
    buffer_.erase(0, std::exchange(start_, 0));
    buffer_.resize(searched + kBlockSize);
    buffer_.resize(searched + source_.read(std::span(buffer_).subspan(searched)));
    if (buffer_.size() == searched) return std::string_view(buffer_).substr(ahead);
  }
}

}  // namespace spotweld::io
