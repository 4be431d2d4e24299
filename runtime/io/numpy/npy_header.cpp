#include "runtime/io/numpy/npy_header.h"

#include <charconv>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/files/words.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

// Parses the Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
class DictionaryParser {
 public:
  DictionaryParser(const std::string& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string_view> keys;
    expect("{");
    parse_items("}", [&] {
      const std::string_view key = parse_string();
      expect(":");
      parse_value(key, header);
      keys.insert(key);
    });
    if (keys.size() != 3) fail(file_, "the .npy header lacks descr, fortran_order or shape");
    return header;
  }

 private:
  void parse_value(std::string_view key, NpyHeader& header) {
    if (key == "descr") {
      if (accept("[")) fail(file_, "structured dtypes are not supported", ErrorCode::unsupported);
      header.dtype = parse_string();
    } else if (key == "fortran_order") {
      header.fortran_order = accept("True");
      if (!header.fortran_order) expect("False");
    } else if (key == "shape") {
      expect("(");
      header.shape.clear();
      parse_items(")", [&] { header.shape.push_back(parse_extent()); });
      if (header.shape.size() > kMostAxes)
        fail(file_, fmt::format("the array has {} axes, more than {}", header.shape.size(), kMostAxes));
    } else {
      fail(file_, fmt::format("the .npy header has the unknown key {}", excerpt(key)));
    }
  }

  template <class ParseItem>
  void parse_items(std::string_view closing, ParseItem parse_item) {
    while (!accept(closing)) {
      parse_item();
      if (!accept(",")) return expect(closing);
    }
  }

  std::string_view parse_string() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) refuse();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::int64_t parse_extent() {
    skip_spaces(rest_);
    std::int64_t extent = 0;
    const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error == std::errc::result_out_of_range) fail(file_, "the shape is too large");
    if (error != std::errc() || extent < 0) refuse();
    rest_.remove_prefix(stop - rest_.data());
    accept("L");  // Python 2 marks its long integers.
    return extent;
  }

  bool accept(std::string_view token) {
    skip_spaces(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse();
  }

  [[noreturn]] void refuse() const {
    fail(file_, fmt::format("the .npy header is malformed at {}", excerpt(rest_)));
  }

  const std::string& file_;
  std::string_view rest_;
};

std::string read_header_bytes(ByteSource& source, std::size_t count) {
  std::string bytes(count, '\0');
  if (source.read(bytes) < count) fail(source.name(), "the file is truncated inside its .npy header");
  return bytes;
}

}  // namespace

NpyHeader read_npy_header(ByteSource& source) {
  std::string magic(kNpyMagic.size(), '\0');
  magic.resize(source.read(magic));
  if (magic != kNpyMagic) {
    fail(source.name(),
         magic.empty() ? "the file is empty" : "not an .npy file: it starts with " + excerpt(magic));
  }
  const int version = read_header_bytes(source, 2)[0] & 0xFF;
  if (version < 1 || version > 3) {
    fail(source.name(), fmt::format(".npy version {} is not supported", version), ErrorCode::unsupported);
  }
  const std::string length_bytes = read_header_bytes(source, version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (const char byte : std::views::reverse(length_bytes)) length = length << 8 | (byte & 0xFF);
  constexpr std::size_t kLongestHeader = std::size_t{1} << 20;
  if (length > kLongestHeader) fail(source.name(), fmt::format("the .npy header claims {} bytes", length));
  return DictionaryParser(source.name(), read_header_bytes(source, length)).parse();
}

std::string format_npy_header(const NpyHeader& header) {
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}", header.dtype,
                                 header.fortran_order ? "True" : "False", fmt::join(header.shape, ", "),
                                 header.shape.size() == 1 ? "," : "");
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPreambleSize = kNpyMagic.size() + 4;
  text.append(kAlignment - 1 - (kPreambleSize + text.size()) % kAlignment, ' ') += '\n';
  std::string bytes(kNpyMagic);
  bytes += {1, 0, static_cast<char>(text.size() & 0xFF), static_cast<char>(text.size() >> 8)};
  return bytes + text;
}

}  // namespace spotweld::io
