// A unit's hash is a sum with a term for each of its elements, so it is the difference of two running sums,
// and the text goes through lanes with no branch where a unit ends.

#include "ir/ops/strings/text_units.h"

#include <cstdint>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/windows.h"
#include "ir/ops/strings/normalization.h"
#include "ir/ops/strings/unicode_tables.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// A text is taken in pieces of about this many bytes, so that their running sums stay in the cache.
constexpr std::int64_t kPieceSize = 1920;

Expr is_ascii_space(const Expr& byte) { return is_between(byte, '\t', '\r') | (byte == ' '); }

Expr is_ascii_separator(const Expr& byte) {
  return is_between(byte, '\t', '\r') | is_between(byte, ' ', '/') | is_between(byte, ':', '@') |
         is_between(byte, '[', '`') | is_between(byte, '{', '~');
}

Expr space_or_lower_case(const Expr& byte, const Expr& is_separator) {
  return if_else(is_separator, constant(u8, ' '), if_else(is_between(byte, 'A', 'Z'), byte | 0x20, byte));
}

/// A piece whose separators have become spaces, with one more at each end.
struct SpacedPiece {
  Expr elements;
  /// Whether two neighbours that are no spaces lie in different units.
  BinaryFunction splits;
  /// The u32 that stands for an element in its unit's hash.
  UnaryFunction code_of;
};

Expr bytes_as_codes(const Expr& byte) { return cast(u32, byte); }

// These two know the UTF-8 of Unicode's other white space.
Expr is_space_of_two(const Expr& first, const Expr& second) {
  return (first == 0xC2) & ((second == 0x85) | (second == 0xA0));
}

Expr is_space_of_three(const Expr& first, const Expr& second, const Expr& third) {
  const Expr is_general = (third <= 0x8A) | is_between(third, 0xA8, 0xA9) | (third == 0xAF);
  return ((first == 0xE1) & (second == 0x9A) & (third == 0x80)) |
         ((first == 0xE2) & (second == 0x80) & (third >= 0x80) & is_general) |
         ((first == 0xE2) & (second == 0x81) & (third == 0x9F)) |
         ((first == 0xE3) & (second == 0x80) & (third == 0x80));
}

SpacedPiece version_one_piece(const Expr& piece, bool of_characters) {
  const auto middle_of = [](const Expr& five) {
    const auto at = [&](int distance) { return field(five, 2 + distance); };
    const Expr is_wide_space = is_space_of_two(at(0), at(1)) | is_space_of_two(at(-1), at(0)) |
                               is_space_of_three(at(0), at(1), at(2)) |
                               is_space_of_three(at(-1), at(0), at(1)) |
                               is_space_of_three(at(-2), at(-1), at(0));
    return space_or_lower_case(at(0), is_ascii_separator(at(0)) | logical_and(at(0) >= 0x80, is_wide_space));
  };
  return {let("spaced", padded(piece, constant(u8, ' '), 3),
              [&](const Expr& spaced) { return map(windows(spaced, 5), middle_of); }),
          [=](const Expr& /*earlier*/, const Expr& later) {
            return of_characters ? starts_character(later) : literal(false);
          },
          bytes_as_codes};
}

SpacedPiece ascii_piece(const Expr& piece, bool of_characters, const Expr& is_verbatim) {
  const Expr lowered = map(piece, [&](const Expr& byte) {
    return space_or_lower_case(byte,
                               is_ascii_space(byte) | (is_ascii_separator(byte) & is_false(is_verbatim)));
  });
  return {padded(lowered, constant(u8, ' '), 1),
          [=](const Expr& /*earlier*/, const Expr& /*later*/) {
            return of_characters ? is_false(is_verbatim) : literal(false);
          },
          bytes_as_codes};
}

SpacedPiece unicode_piece(const Expr& piece, bool of_characters, const Expr& is_verbatim) {
  const Expr spaced = map(folded_symbols(piece), [&](const Expr& symbol) {
    return if_else(is_verbatim, symbol & kCodeMask,
                   if_else(symbol >= kSeparator << kClassShift, constant(u32, ' '), symbol));
  });
  return {spaced,
          [=](const Expr& earlier, const Expr& later) {
            return of_characters ? is_false(is_verbatim) : (earlier | later) >= kUnspaced << kClassShift;
          },
          // ASCII keeps its codes, and the others move far enough apart not to be confused with a place.
          [](const Expr& symbol) { return (symbol & kCodeMask) + ((symbol & kCodeMask) >> 7) * 0x9E3779B9; }};
}

Expr hash_units(const SpacedPiece& piece, const Type& hash) {
  Names names;
  const Expr elements = names("elements", piece.elements);
  const Expr zero = constant(u32, 0);
  const auto start_or_zero = [&](const Expr& index, const Expr& two) {
    const Expr starts = (field(two, 0) == ' ') | piece.splits(field(two, 0), field(two, 1));
    return if_else(starts, cast(u32, index), zero);
  };
  const Expr starts =
      names("starts", scan(map_with_index(windows(elements, 2), start_or_zero), BinaryOp::max));
  const Expr rest = names("rest", slice(elements, integer(1), length(starts)));

  const auto term = [&](const Expr& index, const Expr& two) {
    Names terms;
    const Expr place = terms("place", cast(u32, index) + 1 - field(two, 1));
    const Expr low = terms("low", mix((place << 8) + piece.code_of(field(two, 0))));
    return terms.in(map_halves(zero_of(hash), [&](std::size_t half) {
      return if_else(field(two, 0) == ' ', zero, half == 0 ? low : mix(low + place));
    }));
  };
  const Expr sums = scan(map_with_index(zip({rest, starts}), term), BinaryOp::add);

  const auto from = [&](const Expr& vector, std::int64_t start) {
    return slice(vector, integer(start), length(rest) - 1);
  };
  const auto keep_at_end = [&](const Expr& kept, const Expr& /*index*/, const Expr& three) {
    const Expr own = field(three, 0);
    const Expr next = field(three, 1);
    const Expr ends = (own != ' ') & ((next == ' ') | piece.splits(own, next));
    return if_else(ends, merge(kept, field(three, 2)), kept);
  };
  const Expr at_ends = names("at_ends", result(for_each(zip({from(rest, 0), from(rest, 1), from(sums, 0)}),
                                                        merge(appender(hash), zero_of(hash)), keep_at_end)));
  return names.in(map(windows(at_ends, 2), [](const Expr& two) {
    return map_halves(field(two, 0),
                      [&](std::size_t half) { return field(two, 1)[half] - field(two, 0)[half]; });
  }));
}

Expr hash_piece(const Expr& piece, const UnitRules& rules, const Expr& is_verbatim, const Type& hash) {
  if (rules.version == 1) return hash_units(version_one_piece(piece, rules.of_characters), hash);
  return if_else(reduce(piece, BinaryOp::max) < 0x80,
                 hash_units(ascii_piece(piece, rules.of_characters, is_verbatim), hash),
                 hash_units(unicode_piece(piece, rules.of_characters, is_verbatim), hash));
}

/// The first place from `start` up to `end` at which the text can be cut with no change to its units, or else
/// `end`. Under NFKC that is not so of all punctuation: `<` and a mark may compose to a letter.
Expr find_cut(const Expr& bytes, const Expr& start, const Expr& end, const UnitRules& rules) {
  return iterate(start, [&](const Expr& at) {
    const Expr byte = lookup(bytes, at);
    const Expr is_cut = rules.version > 1     ? is_ascii_space(byte)
                        : rules.of_characters ? starts_character(byte)
                                              : is_ascii_separator(byte);
    const Expr goes_on = logical_and(at < end, is_false(is_cut));
    return tuple({at + cast(i64, goes_on), goes_on});
  });
}

}  // namespace

Expr mix(Expr bits) {
  bits = (bits ^ (bits >> 16)) * 0x7FEB352D;
  bits = (bits ^ (bits >> 15)) * 0x846CA68B;
  return bits ^ (bits >> 16);
}

Expr map_halves(const Expr& like, const std::function<Expr(std::size_t)>& half) {
  Exprs halves;
  while (halves.size() < like.type().fields().size()) halves.push_back(half(halves.size()));
  return tuple(halves);
}

Type unit_hash_type(const UnitRules& rules) {
  return Type::structure(std::vector<Type>(rules.is_wide ? 2 : 1, u32));
}

Expr unit_hashes(const Expr& bytes, const UnitRules& rules, const Expr& is_verbatim) {
  const Type hash = unit_hash_type(rules);
  const Expr size = length(bytes);
  const auto add_piece = [&](const Expr& units, const Expr& /*index*/, const Expr& number) {
    const Expr limit = min((number + 1) * kPieceSize, size);
    const Expr start = if_else(number == 0, number, find_cut(bytes, number * kPieceSize, limit, rules));
    // With no cut of its own, a piece belongs to the one before it.
    const Expr piece = slice(bytes, start, find_cut(bytes, limit, size, rules) - start);
    return if_else(start < limit, merge_all(hash_piece(piece, rules, is_verbatim, hash), units), units);
  };
  return result(for_each(range((size + (kPieceSize - 1)) / kPieceSize), appender(hash), add_piece));
}

}  // namespace spotweld::ir::ops
