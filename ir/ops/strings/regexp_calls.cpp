#include "ir/ops/strings/regexp_calls.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include <spotweld/error.h>

#include "ir/ops/strings/regexp_engine.h"

namespace spotweld::ir::ops {
namespace {
namespace regexp_calls {

template <class T>
struct Array {
  const T* data;
  std::int64_t length;
};
using Bytes = Array<char>;

/// No memory limit counts the string in which a result is made.
constexpr std::size_t kLongestResult = std::size_t{1} << 30U;

struct Span {
  std::int64_t first;
  std::int64_t size;
};

// An empty one has data too, since a group with none took no part.
std::string_view view_of(const Bytes* bytes) {
  return bytes->length == 0 ? "" : std::string_view(bytes->data, bytes->length);
}

void expect_at_least(std::string_view role, std::int64_t given, std::int64_t least) {
  if (given >= least) return;
  throw Error(ErrorCode::invalid_value, "regexp",
              fmt::format("the {} is {}, but must be {} or more", role, given, least));
}

/// The matches in one text, which do not overlap.
class Matches {
 public:
  Matches(const Bytes* text, const Bytes* pattern, std::int64_t last_group, std::int64_t start)
      : text_(view_of(text)), regexp_(Regexp::of(view_of(pattern))), found_(room()) {
    expect_at_least("group", last_group, 0);
    expect_at_least("start", start, 0);
    if (last_group > regexp_.groups()) {
      throw Error(ErrorCode::invalid_value, "regexp",
                  fmt::format("the pattern '{}' has no group {}", view_of(pattern), last_group));
    }
    found_.resize(last_group + 1);
    for (; start > 0 && next_ <= text_.size(); --start) pass_character();
  }

  bool advance() {
    while (next_ <= text_.size() && regexp_.match(text_, next_, false, found_)) {
      const Span whole = span(0);
      next_ = whole.first + whole.size;
      // RE2 finds the empty match of \B between the bytes of a character too.
      const bool is_inside = is_inside_character(next_);
      if (whole.size == 0) pass_character();
      if (is_inside) continue;
      touches_last_ = whole.size == 0 && whole.first == last_end_;
      last_end_ = whole.first + whole.size;
      return true;
    }
    return false;
  }

  /// Whether the match is empty, and lies where the one before it ended.
  [[nodiscard]] bool touches_last() const { return touches_last_; }

  [[nodiscard]] Span span(std::int64_t group) const {
    const std::string_view part = found_[group];
    if (part.data() == nullptr) return {-1, 0};
    const Span span{part.data() - text_.data(), std::ssize(part)};
    if (span.size > 0 && (is_inside_character(span.first) || is_inside_character(span.first + span.size)))
      throw Error(ErrorCode::invalid_value, "regexp", "a match of \\C splits a character");
    return span;
  }

  [[nodiscard]] std::string_view group(std::int64_t number) const {
    return span(number).size == 0 ? "" : found_[number];
  }

 private:
  static std::vector<std::string_view>& room() {
    thread_local std::vector<std::string_view> groups;
    return groups;
  }

  [[nodiscard]] bool is_inside_character(std::size_t at) const {
    return at < text_.size() && (text_[at] & 0xC0) == 0x80;
  }

  void pass_character() {
    for (++next_; is_inside_character(next_);) ++next_;
  }

  std::string_view text_;
  Regexp& regexp_;
  std::vector<std::string_view>& found_;
  std::size_t next_ = 0;
  std::int64_t last_end_ = -1;
  bool touches_last_ = false;
};

// The caller copies a result before it calls again. Room that one large result needed is not kept.
template <class Container>
Container& fresh_result() {
  constexpr std::size_t kMostKept = 1 << 16;
  thread_local Container kept;
  if (kept.capacity() > kMostKept) Container().swap(kept);
  kept.clear();
  return kept;
}

void matches(const Bytes* text, const Bytes* pattern, const bool* is_whole, bool* result) {
  *result = Regexp::of(view_of(pattern)).match(view_of(text), 0, *is_whole, {});
}

void span(const Bytes* text, const Bytes* pattern, const std::int64_t* group, const std::int64_t* start,
          const std::int64_t* occurrence, Span* result) {
  expect_at_least("occurrence", *occurrence, 1);
  Matches all(text, pattern, *group, *start);
  std::int64_t seen = 0;
  while (seen < *occurrence && all.advance()) ++seen;
  *result = seen == *occurrence ? all.span(*group) : Span{-1, 0};
}

void spans(const Bytes* text, const Bytes* pattern, const std::int64_t* group, const std::int64_t* start,
           Array<Span>* result) {
  auto& found = fresh_result<std::vector<Span>>();
  for (Matches all(text, pattern, *group, *start); all.advance();) found.push_back(all.span(*group));
  *result = {found.data(), std::ssize(found)};
}

void count(const Bytes* text, const Bytes* pattern, const std::int64_t* start, std::int64_t* result) {
  *result = 0;
  for (Matches all(text, pattern, 0, *start); all.advance();) ++*result;
}

void split(const Bytes* text, const Bytes* pattern, Array<Span>* result) {
  auto& pieces = fresh_result<std::vector<Span>>();
  std::int64_t first = 0;
  for (Matches all(text, pattern, 0, 0); all.advance();) {
    const Span separator = all.span(0);
    if (separator.size == 0 && (separator.first == first || separator.first == text->length)) continue;
    pieces.push_back({first, separator.first - first});
    first = separator.first + separator.size;
  }
  pieces.push_back({first, text->length - first});
  *result = {pieces.data(), std::ssize(pieces)};
}

int last_group_in(std::string_view replacement) {
  int last = 0;
  for (std::size_t i = 0; i < replacement.size(); ++i) {
    if (replacement[i] != '\\') continue;
    const char next = ++i < replacement.size() ? replacement[i] : ' ';
    if (next >= '0' && next <= '9') {
      last = std::max(last, next - '0');
    } else if (next != '\\') {
      throw Error(ErrorCode::invalid_value, "regexp",
                  fmt::format("in the replacement '{}', a digit or a backslash must follow each backslash",
                              replacement));
    }
  }
  return last;
}

void replace(const Bytes* text, const Bytes* pattern, const Bytes* replacement, const std::int64_t* start,
             const std::int64_t* occurrence, Bytes* result) {
  expect_at_least("occurrence", *occurrence, 0);
  const std::string_view whole = view_of(text);
  const std::string_view form = view_of(replacement);
  auto& made = fresh_result<std::string>();
  std::int64_t copied = 0;
  std::int64_t seen = 0;
  for (Matches all(text, pattern, last_group_in(form), *start); all.advance();) {
    if (all.touches_last() || ++seen < *occurrence) continue;
    const Span match = all.span(0);
    made += whole.substr(copied, match.first - copied);
    copied = match.first + match.size;
    for (std::size_t i = 0; i < form.size(); ++i) {
      const bool is_escaped = form[i] == '\\';
      if (is_escaped) ++i;
      if (is_escaped && form[i] != '\\')
        made += all.group(form[i] - '0');
      else
        made += form[i];
      if (made.size() > kLongestResult)
        throw Error(ErrorCode::invalid_value, "regexp_replace", "a result is longer than 1 GiB");
    }
    if (seen == *occurrence) break;
  }
  made += whole.substr(copied);
  *result = {made.data(), std::ssize(made)};
}

Functions all() {
  const Type bytes = Type::vector(ScalarKind::u8);
  const Type number = ScalarKind::i64;
  const Type truth = ScalarKind::boolean;
  const Type one_span = Type::structure({number, number});
  return {{"spotweld_regexp_matches", {matches, {bytes, bytes, truth}, truth}},
          {"spotweld_regexp_span", {span, {bytes, bytes, number, number, number}, one_span}},
          {"spotweld_regexp_spans", {spans, {bytes, bytes, number, number}, Type::vector(one_span)}},
          {"spotweld_regexp_count", {count, {bytes, bytes, number}, number}},
          {"spotweld_regexp_split", {split, {bytes, bytes}, Type::vector(one_span)}},
          {"spotweld_regexp_replace", {replace, {bytes, bytes, bytes, number, number}, bytes}}};
}

}  // namespace regexp_calls
}  // namespace

const Functions& regexp_functions() {
  static const Functions kFunctions = regexp_calls::all();
  return kFunctions;
}

}  // namespace spotweld::ir::ops
