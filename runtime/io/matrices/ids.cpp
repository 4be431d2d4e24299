#include "runtime/io/matrices/ids.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/files/line_reader.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;

// Pasted text brings no-break and zero-width spaces, and joined files bring byte-order marks.
constexpr std::string_view kInvisible[] = {" ", "\t", "\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF"};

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

// Such as 1,200 or 12,345,678.
bool looks_like_grouped_digits(std::string_view text) {
  const auto fits = [&](std::size_t i) {
    return (text.size() - i) % 4 == 0 ? i > 0 && text[i] == ',' : text[i] >= '0' && text[i] <= '9';
  };
  return text.size() > 4 && std::ranges::all_of(std::views::iota(std::size_t{0}, text.size()), fits);
}

class FirstColumnReader {
 public:
  FirstColumnReader(InputFile& input, std::optional<char> separator) : lines_(input), separator_(separator) {}

  std::vector<ListedId> read() && {
    while (const auto line = lines_.next()) {
      if (holds_nothing(*line) || take_preamble(*line)) continue;
      detect_tabs(*line);
      refuse_grouped_digits(trim(*line));
      read_row(*line);
    }
    refuse_ambiguous_semicolons();
    return std::move(ids_);
  }

 private:
  char separator() const { return separator_.value_or(','); }

  void detect_tabs(std::string_view line) {
    if (separator_ || has_commas_) return;
    if (trim(line).find('\t') != kAbsent) separator_ = '\t';
    has_commas_ = line.find(',') != kAbsent;
  }

  // Beside rows of one column, "1,200" is more likely one number than two columns.
  void refuse_grouped_digits(std::string_view row) {
    if (separator_) return;
    has_lone_column_ |= row.find(',') == kAbsent;
    if (!grouped_ && looks_like_grouped_digits(row)) grouped_ = {std::string(row), lines_.line_number()};
    if (!grouped_ || !has_lone_column_) return;
    fail_at_line(
        lines_.name(), grouped_->line,
        excerpt(grouped_->id) + " may be one number or two columns\n  hint: write numbers without commas");
  }

  bool take_preamble(std::string_view line) {
    if (!ids_.empty()) return false;
    if (line.starts_with("# ")) return true;
    constexpr std::string_view kPrefix = "sep=";
    if (line.size() != kPrefix.size() + 1 || !line.starts_with(kPrefix)) return false;
    separator_ = line.back();
    return true;
  }

  void read_row(std::string_view line) {
    const std::int64_t line_number = lines_.line_number();
    rest_ = line;
    const bool is_quoted = skip_opening_quote();
    std::string id(trim(is_quoted ? take_quoted() : take_up_to_separator()));
    if (is_quoted) skip_to_separator_after_id();
    check_id(id, line_number);
    if (!is_quoted && id.find(';') != kAbsent) ++bare_ids_with_semicolon_;
    ids_.push_back({std::move(id), line_number});

    // A later field may hold line breaks, and what follows one is not a new row.
    if (rest_.find('"') == kAbsent) return;
    while (!rest_.empty()) {
      rest_.remove_prefix(1);
      if (skip_opening_quote()) take_quoted();
      take_up_to_separator();
    }
  }

  std::string_view take_up_to_separator() {
    const std::string_view field = rest_.substr(0, rest_.find(separator()));
    rest_.remove_prefix(field.size());
    return field;
  }

  bool skip_opening_quote() {
    const std::size_t first = rest_.find_first_not_of(' ');
    if (first == kAbsent || rest_[first] != '"') return false;
    rest_.remove_prefix(first + 1);
    return true;
  }

  // The result lasts until the next call.
  std::string_view take_quoted() {
    const std::int64_t opening_line = lines_.line_number();
    quoted_.clear();
    while (true) {
      const std::size_t quote = rest_.find('"');
      quoted_ += rest_.substr(0, quote);
      if (quote == kAbsent) {
        const auto line = lines_.next();
        if (!line) fail_at_line(lines_.name(), opening_line, "a quote opens here and never closes");
        quoted_ += '\n';
        rest_ = *line;
        continue;
      }
      rest_.remove_prefix(quote + 1);
      if (!rest_.starts_with('"')) return quoted_;
      quoted_ += '"';
      rest_.remove_prefix(1);
    }
  }

  void skip_to_separator_after_id() {
    // After a closing quote, a semicolon cannot be part of the id.
    if (!separator_ && rest_.starts_with(';')) separator_ = ';';
    const std::string_view surplus = trim(take_up_to_separator());
    if (!surplus.empty())
      lines_.fail(fmt::format("unexpected {} after the id's closing quote", excerpt(surplus)));
  }

  void check_id(std::string_view id, std::int64_t line) const {
    const auto refuse = [&](std::string_view fault) {
      fail_at_line(lines_.name(), line, fmt::format("the id {} {}", excerpt(id), fault));
    };
    if (id.empty() && !ids_.empty()) refuse("in the first column is empty");
    if (!decode_utf8(id)) refuse("is not UTF-8\n  hint: save the file as UTF-8");
    const auto is_control = [](unsigned char byte) { return byte < ' '; };
    if (std::ranges::any_of(id, is_control)) refuse("holds a line break or another control character");
  }

  // Spreadsheets in much of Europe separate with semicolons, but protein groups and lineages contain them.
  void refuse_ambiguous_semicolons() const {
    if (separator_ || ids_.size() < 2 || bare_ids_with_semicolon_ < ids_.size()) return;
    fail_at_line(
        lines_.name(), ids_.front().line,
        fmt::format("every row has a semicolon, as in {}\n  hint: if it separates columns, add a first "
                    "line 'sep=;', and if it is part of the ids, put them in quotes",
                    excerpt(ids_.front().id)));
  }

  LineReader lines_;
  std::optional<char> separator_;
  bool has_commas_ = false;
  bool has_lone_column_ = false;
  std::optional<ListedId> grouped_;
  std::string_view rest_;  // What is left of the current line.
  std::string quoted_;
  std::vector<ListedId> ids_;
  std::size_t bare_ids_with_semicolon_ = 0;
};

}  // namespace

std::vector<ListedId> read_first_column(const std::filesystem::path& path, std::optional<char> separator) {
  return naming_memory_failure(path.string(), [&] {
    InputFile input(path);
    return FirstColumnReader(input, separator).read();
  });
}

}  // namespace spotweld::io

std::vector<spotweld::ListedId> spotweld::read_ids(const std::filesystem::path& path) {
  return io::read_first_column(path, std::nullopt);
}
