#include "ir/ops/casts/text_reader.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/numbers/wide.h"
#include "ir/ops/strings/bytes.h"

namespace spotweld::ir::ops {

Expr is_digit(const Expr& byte) { return byte - '0' < 10; }
Expr is_space(const Expr& byte) { return (byte == ' ') | (byte - '\t' <= '\r' - '\t'); }

// The digits move to the word's end, and neighbours are then joined three times.
Parsed digits_in_word(const Expr& word, const Expr& count) {
  const Expr half_shift = cast(ScalarKind::u64, (integer(8) - count) * 4);
  const Expr digits = (word ^ 0x3030'3030'3030'3030) << half_shift << half_shift;
  const Expr pairs = (digits * 10 + (digits >> 8)) & 0x00FF'00FF'00FF'00FF;
  const Expr fours = (pairs * 100 + (pairs >> 16)) & 0x0000'FFFF'0000'FFFF;
  return {cast(ScalarKind::i64, (fours * 10'000 + (fours >> 32)) & 0xFFFF'FFFF),
          (((digits + 0x7676'7676'7676'7676) | digits) & literal(kHighBits)) == 0};
}

Expr TextReader::peek(int ahead) const { return byte_at(bytes_, at_ + ahead); }

void TextReader::expect(const Expr& condition) { is_sound_ = is_sound_ & (condition | is_not(is_active_)); }

void TextReader::when(const Expr& condition, const std::function<void()>& read) {
  const Expr outer = std::exchange(is_active_, is_active_ & condition);
  read();
  is_active_ = outer;
}

Expr TextReader::accept_if(const Expr& condition, const Expr& size) {
  const Expr is_taken = is_active_ & condition;
  at_ = at_ + one_if(is_taken) * size;
  return is_taken;
}

Expr TextReader::accept(char byte) { return accept_any({&byte, 1}); }

Expr TextReader::accept_any(std::string_view bytes) {
  const Expr next = peek();
  Expr found = literal(false);
  for (const char byte : bytes) found = found | (next == byte);
  return accept_if(found & is_not(is_at_end()));
}

Expr TextReader::accept_word(std::string_view word) {
  Expr found = literal(true);
  for (int i = 0; const char letter : word) {
    const Expr next = peek(i++);
    found = found & ((letter >= 'a' && letter <= 'z' ? next | ' ' : next) == letter);
  }
  return accept_if(found, integer(std::ssize(word)));
}

Expr TextReader::accept_sign() {
  const Expr is_minus = peek() == '-';
  return accept_any("+-") & is_minus;
}

Expr TextReader::skip_while(const UnaryFunction& holds) {
  const Expr start = at_;
  at_ = iterate(tuple({start, is_active_}), [&](const Expr& state) {
    const Expr goes_on = state[1] & holds(byte_at(bytes_, state[0]));
    return tuple({tuple({state[0] + one_if(goes_on), goes_on}), goes_on});
  })[0];
  return at_ - start;
}

Expr TextReader::number(int least, int most) {
  const Expr start = at_;
  const auto with_digit = [](const Expr& number, const Expr& byte, const Expr& is_taken) {
    return number + (number * 9 + cast(ScalarKind::i64, byte) - '0') * one_if(is_taken);
  };
  Expr value = integer(0);
  if (most <= 2) {
    for (int i = 0; i < most; ++i) {
      const Expr byte = peek();
      value = with_digit(value, byte, accept_if(is_digit(byte)));
    }
  } else {
    const Expr last =
        iterate(tuple({start, value, start + one_if(is_active_) * most}), [&](const Expr& state) {
          const Expr byte = byte_at(bytes_, state[0]);
          const Expr goes_on = (state[0] < state[2]) & is_digit(byte);
          return tuple(
              {tuple({state[0] + one_if(goes_on), with_digit(state[1], byte, goes_on), state[2]}), goes_on});
        });
    at_ = last[0];
    value = last[1];
  }
  if (least > 0) expect(at_ - start >= least);
  return value;
}

Expr TextReader::nanoseconds() {
  constexpr int kDigits = 9;
  std::vector<std::int64_t> scales;
  for (int count = 0; count <= kDigits; ++count)
    scales.push_back(static_cast<std::int64_t>(power_of_ten(kDigits - count)));
  const Expr start = at_;
  const Expr digits = number(0, kDigits);
  const Expr scale = lookup(input_of(std::move(scales)), at_ - start);
  skip_while(is_digit);
  return digits * scale;
}

}  // namespace spotweld::ir::ops
