#include "ir/ops/strings/regexp_engine.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <re2/re2.h>

#include <spotweld/error.h>

namespace spotweld::ir::ops {
namespace {
namespace engines {

[[noreturn]] void refuse(std::string_view pattern, std::string_view why) {
  throw Error(ErrorCode::invalid_value, "regexp", fmt::format("the pattern '{}' {}", pattern, why));
}

class Automaton final : public Regexp {
 public:
  explicit Automaton(std::string_view pattern) : compiled_({pattern.data(), pattern.size()}, RE2::Quiet) {}

  /// Empty if the pattern is sound.
  [[nodiscard]] const std::string& fault() const { return compiled_.error(); }
  [[nodiscard]] int groups() const override { return compiled_.NumberOfCapturingGroups(); }

  bool match(std::string_view text, std::size_t start, bool is_whole,
             std::span<std::string_view> found) override {
    pieces_.resize(found.size());
    if (!compiled_.Match({text.data(), text.size()}, start, text.size(),
                         is_whole ? RE2::ANCHOR_BOTH : RE2::UNANCHORED, pieces_.data(),
                         static_cast<int>(found.size())))
      return false;
    for (std::size_t i = 0; i < found.size(); ++i) found[i] = {pieces_[i].data(), pieces_[i].size()};
    return true;
  }

 private:
  RE2 compiled_;
  std::vector<re2::StringPiece> pieces_;
};

class Backtracker final : public Regexp {
 public:
  explicit Backtracker(std::string_view pattern) : pattern_(pattern) {
    // These give `$`, `\d` and their like the meanings that they have in RE2.
    constexpr std::uint32_t kOptions =
        PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    constexpr std::uint32_t kMostKibibytes = 64 * 1024;
    int fault = 0;
    std::size_t place = 0;
    code_.reset(pcre2_compile(units(pattern), pattern.size(), kOptions, &fault, &place, nullptr));
    if (!code_) refuse(pattern, "is invalid: " + message(fault));
    data_.reset(pcre2_match_data_create_from_pattern(code_.get(), nullptr));
    limits_.reset(pcre2_match_context_create(nullptr));
    if (!data_ || !limits_) throw std::bad_alloc();
    pcre2_set_heap_limit(limits_.get(), kMostKibibytes);
  }

  [[nodiscard]] int groups() const override {
    return static_cast<int>(pcre2_get_ovector_count(data_.get())) - 1;
  }

  bool match(std::string_view text, std::size_t start, bool is_whole,
             std::span<std::string_view> found) override {
    const int count =
        pcre2_match(code_.get(), units(text), text.size(), start,
                    is_whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0, data_.get(), limits_.get());
    if (count == PCRE2_ERROR_NOMATCH) return false;
    if (count < 0) refuse(pattern_, "takes too much backtracking: " + message(count));
    const std::size_t* ends = pcre2_get_ovector_pointer(data_.get());
    for (std::size_t i = 0; i < found.size(); ++i, ends += 2) {
      const bool is_set = std::cmp_less(i, count) && ends[0] != PCRE2_UNSET;
      found[i] = is_set ? text.substr(ends[0], ends[1] - ends[0]) : std::string_view();
    }
    return true;
  }

 private:
  static PCRE2_SPTR units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

  static std::string message(int fault) {
    std::array<PCRE2_UCHAR, 256> text{};
    pcre2_get_error_message(fault, text.data(), text.size());
    return reinterpret_cast<const char*>(text.data());
  }

  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  std::string pattern_;
  Owned<pcre2_code> code_{nullptr, pcre2_code_free};
  Owned<pcre2_match_data> data_{nullptr, pcre2_match_data_free};
  Owned<pcre2_match_context> limits_{nullptr, pcre2_match_context_free};
};

std::unique_ptr<Regexp> compile(std::string_view pattern) {
  auto automaton = std::make_unique<Automaton>(pattern);
  if (automaton->fault().empty()) return automaton;
  for (const std::string_view lookaround : {"(?=", "(?!", "(?<=", "(?<!"}) {
    if (pattern.find(lookaround) != std::string_view::npos) return std::make_unique<Backtracker>(pattern);
  }
  refuse(pattern, "is invalid: " + automaton->fault());
}

}  // namespace engines
}  // namespace

// Threads that shared one would wait for its lock at every row.
Regexp& Regexp::of(std::string_view pattern) {
  using Entry = std::pair<std::string, std::unique_ptr<Regexp>>;
  constexpr std::size_t kMostKept = 64;
  thread_local std::vector<Entry> kept;
  const auto found = std::ranges::find(kept, pattern, &Entry::first);
  if (found != kept.end()) return *found->second;
  std::unique_ptr<Regexp> compiled = engines::compile(pattern);
  if (kept.size() == kMostKept) kept.pop_back();
  return *kept.emplace(kept.begin(), pattern, std::move(compiled))->second;
}

}  // namespace spotweld::ir::ops
