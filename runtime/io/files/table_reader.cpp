#include "runtime/io/files/table_reader.h"

#include <algorithm>

#include <fmt/core.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;
// A field takes 32 bytes here, and may take one in the file.
constexpr std::size_t kMostFields = 1 << 20;

// Pasted text brings no-break and zero-width spaces, and joined files bring byte-order marks.
constexpr std::string_view kInvisible[] = {" ", "\t", "\xC2\xA0", "\xE2\x80\x8B", kUtf8Mark};

std::string_view trim(std::string_view text) {
  for (std::size_t before = kAbsent; text.size() != before;) {
    before = text.size();
    for (const std::string_view space : kInvisible) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

// Spreadsheets save an empty row as its separators.
bool holds_nothing(std::string_view line) { return trim(line).find_first_not_of(" \t,;\"") == kAbsent; }

}  // namespace

bool TableReader::next(std::vector<std::string>& fields) {
  std::optional<std::string_view> line = lines_.next();
  while (line && (holds_nothing(*line) || (line_ == 0 && take_preamble(*line)))) line = lines_.next();
  if (!line) return false;
  if (!separator_) infer_separator(*line);
  line_ = lines_.line_number();
  rest_ = *line;
  // The strings keep their memory from row to row.
  std::string dropped;
  for (std::size_t count = 1;; ++count, rest_.remove_prefix(1)) {
    const std::size_t kept = std::min(count, kMostFields);
    if (fields.size() < kept) fields.emplace_back();
    take_field(count == kept ? fields[count - 1] : dropped);
    if (!rest_.empty()) continue;
    fields.resize(kept);
    return true;
  }
}

void TableReader::fail(const std::string& message) const { fail_at_line(lines_.name(), line_, message); }

bool TableReader::take_preamble(std::string_view line) {
  constexpr std::string_view kPrefix = "sep=";
  if (line.size() != kPrefix.size() + 1 || !line.starts_with(kPrefix)) return line.starts_with("# ");
  separator_ = line.back();
  return true;
}

void TableReader::infer_separator(std::string_view line) {
  bool is_quoted = false;
  // No line holds a line feed.
  separator_ = '\n';
  for (const char byte : line) {
    is_quoted ^= byte == '"';
    if (!is_quoted && (byte == '\t' || (separator_ == '\n' && (byte == ',' || byte == ';'))))
      separator_ = byte;
  }
  // Whatever quoted one field would have quoted any other that held the separator.
  if ((separator_ == ',' || separator_ == ';') && line.find('"') == kAbsent) inferred_ = separator_;
}

void TableReader::take_field(std::string& field) {
  const std::size_t first = rest_.find_first_not_of(' ');
  const bool is_quoted = first != kAbsent && rest_[first] == '"';
  if (is_quoted) {
    rest_.remove_prefix(first + 1);
    field = trim(take_quoted());
  }
  const std::size_t end = std::min(rest_.find(*separator_), rest_.size());
  const std::string_view bare = trim(rest_.substr(0, end));
  rest_.remove_prefix(end);
  if (!is_quoted) field = bare;
  if (is_quoted && !bare.empty())
    lines_.fail(fmt::format("unexpected {} after a closing quote", excerpt(bare)));
}

std::string TableReader::take_quoted() {
  const std::int64_t opening_line = lines_.line_number();
  std::string text;
  while (true) {
    const std::size_t quote = rest_.find('"');
    text += rest_.substr(0, quote);
    if (quote == kAbsent) {
      const auto line = lines_.next();
      if (!line) fail_at_line(lines_.name(), opening_line, "a quote opens here and never closes");
      text += '\n';
      rest_ = *line;
      continue;
    }
    rest_.remove_prefix(quote + 1);
    if (!rest_.starts_with('"')) return text;
    text += '"';
    rest_.remove_prefix(1);
  }
}

}  // namespace spotweld::io
