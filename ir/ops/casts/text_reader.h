// Reading a short text field by field, with no branches. It gives a lazy graph.
#pragma once

#include <functional>
#include <string_view>
#include <utility>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// What was read, which is arbitrary unless the text is sound.
struct Parsed {
  Expr value;
  Expr is_sound;
};

/// These read a u8 many times.
Expr is_digit(const Expr& byte);
Expr is_space(const Expr& byte);

/// The i64 that the first `count` bytes of a u64 word spell, if they are all digits. There may be 0 to 8.
Parsed digits_in_word(const Expr& word, const Expr& count);

class TextReader {
 public:
  explicit TextReader(Expr bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] const Expr& bytes() const { return bytes_; }
  [[nodiscard]] const Expr& position() const { return at_; }
  [[nodiscard]] Expr is_at_end() const { return at_ == length(bytes_); }
  /// Whether all that was expected has held.
  [[nodiscard]] const Expr& is_sound() const { return is_sound_; }
  /// The next byte, or a later one. Past the end lies a zero.
  [[nodiscard]] Expr peek(int ahead = 0) const;

  void expect(const Expr& condition);
  /// What `read` does has no effect unless the condition holds, and then its numbers are 0.
  void when(const Expr& condition, const std::function<void()>& read);

  // These pass what they find, and give whether they did.
  Expr accept_if(const Expr& condition, const Expr& size = integer(1));
  Expr accept(char byte);
  Expr accept_any(std::string_view bytes);
  /// In either case. `word` has small letters.
  Expr accept_word(std::string_view word);
  /// Passes a plus or a minus if there is one, and gives whether it was a minus.
  Expr accept_sign();

  /// Gives how many bytes it passed.
  Expr skip_while(const UnaryFunction& holds);
  /// The i64 of as many digits as there are, up to `most`, which is 18 or less.
  Expr number(int least, int most);
  /// The digits after a point as nanoseconds. Any past the ninth are dropped.
  Expr nanoseconds();

 private:
  Expr bytes_;
  Expr at_ = integer(0);
  Expr is_sound_ = literal(true);
  Expr is_active_ = literal(true);
};

}  // namespace spotweld::ir::ops
