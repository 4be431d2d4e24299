#pragma once

// Compiled regular expressions. RE2 matches them, in linear time. It has no lookahead or lookbehind, so a
// pattern with one of those goes to PCRE2.

#include <cstddef>
#include <span>
#include <string_view>

namespace spotweld::ir::ops {

class Regexp {
 public:
  Regexp() = default;
  Regexp(const Regexp&) = delete;
  Regexp& operator=(const Regexp&) = delete;
  virtual ~Regexp() = default;

  /// Each thread keeps its last few. It is valid until the thread's next call. Throws if `pattern` is bad.
  static Regexp& of(std::string_view pattern);

  /// How many groups it captures.
  [[nodiscard]] virtual int groups() const = 0;

  /// Seeks the first match from the byte `start`, or with `is_whole` one of all the rest. It fills `found`
  /// with the match and its first groups. One that took no part has no data.
  virtual bool match(std::string_view text, std::size_t start, bool is_whole,
                     std::span<std::string_view> found) = 0;
};

}  // namespace spotweld::ir::ops
