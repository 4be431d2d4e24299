#include "ir/ops/strings/letter_case.h"

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include <utf8proc.h>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {
namespace letter_case {

using enum ScalarKind;

// A code point's u64 entry has what turns it into its capital by xor, then the same for its small letter,
// and then whether it is part of a word.
constexpr int kCodeBits = 21;
constexpr int kBlockBits = 7;
constexpr std::int32_t kCodesInBlock = 1 << kBlockBits;
/// No later code point is a letter, and the last block before it has none.
constexpr std::int32_t kTabledCodes = 0x34000;

std::uint64_t entry_of(std::int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  const std::uint64_t is_in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
  const std::uint64_t to_small = utf8proc_tolower(code) ^ code;
  return (is_in_word << kCodeBits | to_small) << kCodeBits | (utf8proc_toupper(code) ^ code);
}

// Where each block starts among the entries, and those. Equal blocks are stored once.
std::array<Expr, 2> make_tables() {
  using Block = std::array<std::uint64_t, kCodesInBlock>;
  std::map<Block, std::int32_t> known;
  std::vector<std::int32_t> starts;
  std::vector<std::uint64_t> entries;
  for (std::int32_t first = 0; first < kTabledCodes; first += kCodesInBlock) {
    Block block;
    for (std::int32_t i = 0; i < kCodesInBlock; ++i) block[i] = entry_of(first + i);
    const auto [found, is_new] = known.try_emplace(block, entries.size());
    starts.push_back(found->second);
    if (is_new) entries.insert(entries.end(), block.begin(), block.end());
  }
  return {input_of(std::move(starts)), input_of(std::move(entries))};
}

Expr entry_for(const Expr& code) {
  static const std::array<Expr, 2> kTables = make_tables();
  const Expr tabled = min(code, kTabledCodes - 1);
  const Expr start = cast(i64, lookup(kTables[0], tabled >> kBlockBits));
  return cast(i64, lookup(kTables[1], start + (tabled & (kCodesInBlock - 1))));
}

/// What decides a character's case.
struct Letter {
  Expr position;
  Expr is_capital;
  Expr follows_word;  ///< Whether a letter, a mark or a digit comes just before it.
};
/// Whether it becomes a capital.
using Rule = std::function<Expr(const Letter&)>;

Expr is_letter_from(const Expr& byte, char first) { return byte - first < 26; }
Expr is_word_byte(const Expr& byte) {
  return is_letter_from(byte | 0x20, 'a') | (byte - '0' < 10) | (byte >= 0x80);
}

Expr recased_byte(const Expr& byte, const Expr& raises) {
  const std::optional<Scalar> always = literal_value(raises);
  const Expr changes = always ? is_letter_from(byte, always->as<bool>() ? 'a' : 'A')
                              : if_else(raises, is_letter_from(byte, 'a'), is_letter_from(byte, 'A'));
  return if_else(changes, byte ^ 0x20, byte);
}

Expr append_ascii(const Expr& bytes, const Expr& builder, const Rule& rule) {
  return for_each(bytes, builder, [&](const Expr& b, const Expr& i, const Expr& byte) {
    return merge(
        b, recased_byte(byte, rule({i, is_letter_from(byte, 'A'), is_word_byte(byte_at(bytes, i - 1))})));
  });
}

Expr append_unicode(const Expr& bytes, const Expr& builder, const Rule& rule) {
  return for_each(bytes, builder, [&](const Expr& b, const Expr& i, const Expr& byte) {
    constexpr std::int64_t kMask = (1 << kCodeBits) - 1;
    const Expr code = decode_character(bytes, i);
    const Expr entry = entry_for(code);
    const Expr to_small = (entry >> kCodeBits) & kMask;
    const Expr previous = entry_for(decode_character(bytes, skip_characters_back(bytes, i, integer(1))));
    const Expr follows_word = logical_and(i > 0, (previous >> 2 * kCodeBits) != 0);
    const Expr raises = rule({i, to_small != 0, follows_word});
    const Expr changed = code ^ ((entry >> one_if(is_not(raises)) * kCodeBits) & kMask);
    const Expr ascii = recased_byte(byte, rule({i, is_letter_from(byte, 'A'), follows_word}));
    return if_else(byte < 0x80, merge(b, ascii),
                   if_else(starts_character(byte), encode_character(b, changed), b));
  });
}

Expr recased(const Expr& bytes, bool is_unicode, const Rule& rule) {
  if (!is_unicode) return result(append_ascii(bytes, appender(u8), rule));
  return if_else(is_ascii(bytes), recased(bytes, false, rule),
                 result(append_unicode(bytes, appender(u8), rule)));
}

Rule always(bool raises) {
  return [raises](const Letter&) { return literal(raises); };
}

Expr recased_text(std::string_view operation, const Expr& text, bool is_unicode, const Rule& rule) {
  return with_bytes(operation, {text},
                    [&](const Exprs& bytes) { return as_string(recased(bytes[0], is_unicode, rule)); });
}

Expr starts_article(const Expr& bytes, const Expr& start) {
  Expr found = literal(false);
  for (const std::string_view article : {"a", "an", "the"}) {
    Expr is_it = is_not(is_word_byte(byte_at(bytes, start + std::ssize(article))));
    for (std::int64_t i = 0; const char letter : article)
      is_it = is_it & ((byte_at(bytes, start + i++) | 0x20) == letter);
    found = found | is_it;
  }
  return found;
}

Expr initial_capitals(const Call& a) {
  return with_bytes("initcap", a.values, [&](const Exprs& bytes) {
    return as_string(recased(bytes[0], a.chooses("letters", "unicode"), [&](const Letter& letter) {
      const Expr is_initial = is_not(letter.follows_word);
      if (a.chooses("articles", "capital")) return is_initial;
      return is_initial & ((letter.position == 0) | is_not(starts_article(bytes[0], letter.position)));
    }));
  });
}

}  // namespace letter_case
}  // namespace

Expr folded_bytes(const Expr& bytes, Case matching) {
  if (matching == Case::sensitive) return bytes;
  return letter_case::recased(bytes, matching == Case::insensitive, letter_case::always(false));
}

Expr lower_ascii(const Expr& text) {
  return letter_case::recased_text("lower_ascii", text, false, letter_case::always(false));
}

Expr upper_ascii(const Expr& text) {
  return letter_case::recased_text("upper_ascii", text, false, letter_case::always(true));
}

void declare_letter_case(Operations& operations) {
  using letter_case::always, letter_case::Letter, letter_case::recased_text;
  operations.add("lower(s)", "`s` in lower case",
                 [](const Call& a) { return recased_text("lower", a[0], true, always(false)); });
  operations.add("upper(s)", "`s` in upper case",
                 [](const Call& a) { return recased_text("upper", a[0], true, always(true)); });
  operations.add_tree("lower_ascii(s)", "`s` with its ASCII letters in lower case", lower_ascii);
  operations.add_tree("upper_ascii(s)", "`s` with its ASCII letters in upper case", upper_ascii);
  operations.add("swapcase(s, letters: unicode|ascii)", "Each letter in the other case", [](const Call& a) {
    return recased_text("swapcase", a[0], a.chooses("letters", "unicode"),
                        [](const Letter& letter) { return is_not(letter.is_capital); });
  });
  operations.add("capitalize(s, letters: unicode|ascii)",
                 "The first character in upper case, and the rest in lower case", [](const Call& a) {
                   return recased_text("capitalize", a[0], a.chooses("letters", "unicode"),
                                       [](const Letter& letter) { return letter.position == 0; });
                 });
  operations.add("initcap(s, letters: unicode|ascii, articles: capital|small)",
                 "The same for each run of letters and digits. `small` leaves out a later a, an or the",
                 letter_case::initial_capitals);
}

}  // namespace spotweld::ir::ops
