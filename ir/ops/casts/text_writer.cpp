#include "ir/ops/casts/text_writer.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/strings/bytes.h"

namespace spotweld::ir::ops {
namespace {

Exprs as_characters(std::span<const Expr> digits) {
  Exprs characters;
  for (const Expr& digit : digits) characters.push_back(digit + '0');
  return characters;
}

// How many of `digits` are zero before the first that is not.
template <class Digits>
Expr leading_zeros(const Digits& digits) {
  Expr count = literal(std::uint8_t{0});
  Expr seen = count;
  for (const Expr& digit : digits) {
    seen = seen | digit;
    count = count + cast(ScalarKind::u8, seen == 0);
  }
  return cast(ScalarKind::i64, count);
}

}  // namespace

// Nine digits at a time, since division is faster in 32 bits.
Exprs decimal_digits(const Expr& number, int count) {
  constexpr int kInGroup = 9;
  constexpr std::int64_t kGroup = 1'000'000'000;
  Exprs digits;
  for (Expr rest = cast(ScalarKind::u64, number); std::ssize(digits) < count; rest = rest / kGroup) {
    const bool is_last = count - std::ssize(digits) <= kInGroup;
    Expr group = cast(ScalarKind::u32, is_last ? rest : rest % kGroup);
    for (int i = 0; i < kInGroup && std::ssize(digits) < count; ++i) {
      const Expr tens = group / 10;
      digits.push_back(cast(ScalarKind::u8, group - tens * 10));
      group = tens;
    }
  }
  std::ranges::reverse(digits);
  return digits;
}

void TextWriter::text(std::string_view constant) {
  for (const char one : constant) byte(literal(static_cast<std::uint8_t>(one)));
}

void TextWriter::byte(const Expr& one) { run_.push_back(one); }

void TextWriter::bytes(const Expr& vector) {
  end_run();
  pieces_.push_back(vector);
}

void TextWriter::when(const Expr& condition, TextWriter part) {
  part.end_run();
  for (const Expr& piece : part.pieces_) bytes(slice(piece, integer(0), length(piece) * one_if(condition)));
}

void TextWriter::text_when(const Expr& condition, std::string_view constant) {
  TextWriter part;
  part.text(constant);
  when(condition, part);
}

void TextWriter::digits(std::span<const Expr> all) {
  for (const Expr& character : as_characters(all)) byte(character);
}

void TextWriter::significant_digits(std::span<const Expr> all, int least) {
  const std::size_t optional = all.size() - least;
  if (optional == 0) return digits(all);
  bytes(bytes_from(make(MakeVector{as_characters(all)}), leading_zeros(all.first(optional))));
}

void TextWriter::fraction_digits(std::span<const Expr> all) {
  if (all.empty()) return;
  Exprs characters = as_characters(all);
  characters.insert(characters.begin(), literal(std::uint8_t{'.'}));
  const Expr kept = integer(std::ssize(all)) - leading_zeros(std::views::reverse(all));
  bytes(slice(make(MakeVector{std::move(characters)}), integer(0), kept + one_if(kept > 0)));
}

void TextWriter::number(const Expr& integer, int most, int least) {
  text_when(integer < 0, "-");
  significant_digits(decimal_digits(unary(UnaryOp::abs, cast(ScalarKind::i64, integer)), most), least);
}

Expr TextWriter::finish() {
  end_run();
  return pieces_.size() == 1 ? pieces_[0] : joined_bytes(pieces_);
}

void TextWriter::end_run() {
  if (!run_.empty()) pieces_.push_back(make(MakeVector{std::exchange(run_, {})}));
}

}  // namespace spotweld::ir::ops
