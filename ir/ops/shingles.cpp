// A unit is a word or a character. Its hash is a sum with a term for each byte, so it is the difference of
// two running sums, and the bytes go through lanes with no branch where a unit ends.

#include "ir/ops/shingles.h"

#include <cstdint>

#include "ir/ops/nulls.h"
#include "ir/ops/sequences.h"
#include "ir/ops/utf8.h"

namespace spotweld::ir::ops {
namespace {

/// A text is taken in pieces of about this many bytes, so that their running sums stay in the cache.
constexpr std::int64_t kPieceSize = 1920;

Expr as_u32(const Expr& number) { return cast(ScalarKind::u32, number); }

Expr mix(Expr bits) {
  bits = (bits ^ (bits >> 16)) * 0x7FEB352D;
  bits = (bits ^ (bits >> 15)) * 0x846CA68B;
  return bits ^ (bits >> 16);
}

/// For an unsigned `number`.
Expr is_between(const Expr& number, std::int64_t low, std::int64_t high) {
  return number - low <= high - low;
}

Expr is_ascii_separator(const Expr& byte) {
  return is_between(byte, '\t', '\r') | is_between(byte, ' ', '/') | is_between(byte, ':', '@') |
         is_between(byte, '[', '`') | is_between(byte, '{', '~');
}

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

/// The middle one of five bytes: as a space if it is of a separator, and otherwise in lower case.
Expr normalised(const Expr& five) {
  const auto at = [&](int distance) { return field(five, 2 + distance); };
  const Expr is_wide_space = is_space_of_two(at(0), at(1)) | is_space_of_two(at(-1), at(0)) |
                             is_space_of_three(at(0), at(1), at(2)) |
                             is_space_of_three(at(-1), at(0), at(1)) |
                             is_space_of_three(at(-2), at(-1), at(0));
  return if_else(is_ascii_separator(at(0)) | logical_and(at(0) >= 0x80, is_wide_space),
                 constant(ScalarKind::u8, ' '), if_else(is_between(at(0), 'A', 'Z'), at(0) | 0x20, at(0)));
}

/// {the normalised bytes and one more space, for each the last place before its unit}. Places count from 1.
Expr mark_units(const Expr& piece, bool of_characters) {
  const Expr space = constant(ScalarKind::u8, ' ');
  const auto two_spaces = [&](const Expr& builder) { return merge(merge(builder, space), space); };
  const Expr padded =
      result(merge(two_spaces(merge_all(piece, two_spaces(appender(ScalarKind::u8)))), space));
  Exprs neighbours;
  for (std::int64_t shift = 0; shift < 5; ++shift)
    neighbours.push_back(slice(padded, integer(shift), length(piece) + 1));
  // Each step of a scan waits for the last, and in one loop the rest of the work fills that time.
  const auto step = [&](const Expr& both, const Expr& index, const Expr& five) {
    const Expr byte = normalised(five);
    const Expr none = constant(ScalarKind::u32, 0);
    const Expr before = if_else(byte == ' ', as_u32(index) + 1,
                                of_characters ? if_else(starts_character(byte), as_u32(index), none) : none);
    return tuple({merge(both[0], byte), merge(both[1], before)});
  };
  return result(for_each(zip(neighbours),
                         tuple({appender(ScalarKind::u8), scanner(ScalarKind::u32, BinaryOp::max)}), step));
}

Expr hash_units(const Expr& piece, bool of_characters) {
  const Expr marked = mark_units(piece, of_characters);
  const Expr bytes = marked[0];
  const auto term = [](const Expr& index, const Expr& two) {
    const Expr byte = field(two, 0);
    const Expr place = as_u32(index) + 1 - field(two, 1);
    return if_else(byte == ' ', constant(ScalarKind::u32, 0), mix(place << 8 | as_u32(byte)));
  };
  const Expr sums = scan(map_with_index(zip({bytes, marked[1]}), term), BinaryOp::add);

  const auto from = [&](const Expr& vector, std::int64_t start) {
    return slice(vector, integer(start), length(vector) - 1);
  };
  const Expr at_ends =
      result(for_each(zip({from(bytes, 0), from(bytes, 1), from(sums, 0)}),
                      merge(appender(ScalarKind::u32), constant(ScalarKind::u32, 0)),
                      [&](const Expr& kept, const Expr& /*index*/, const Expr& three) {
                        const Expr next = field(three, 1);
                        const Expr ends =
                            (field(three, 0) != ' ') & (of_characters ? starts_character(next) : next == ' ');
                        return if_else(ends, merge(kept, field(three, 2)), kept);
                      }));
  return map(zip({from(at_ends, 0), from(at_ends, 1)}),
             [](const Expr& two) { return field(two, 1) - field(two, 0); });
}

/// The first place from `start` up to `end` that lies inside no unit and no separator, or else `end`.
Expr find_cut(const Expr& bytes, const Expr& start, const Expr& end, bool of_characters) {
  return iterate(start, [&](const Expr& at) {
    const Expr byte = lookup(bytes, at);
    const Expr is_cut = of_characters ? starts_character(byte) : is_ascii_separator(byte);
    const Expr goes_on = logical_and(at < end, is_cut == literal(false));
    return tuple({at + cast(ScalarKind::i64, goes_on), goes_on});
  });
}

Expr units_of(const Expr& bytes, bool of_characters) {
  const Expr size = length(bytes);
  const auto add_piece = [&](const Expr& units, const Expr& /*index*/, const Expr& number) {
    const Expr limit = min((number + 1) * kPieceSize, size);
    const Expr start =
        if_else(number == 0, number, find_cut(bytes, number * kPieceSize, limit, of_characters));
    // With no cut of its own, a piece belongs to the one before it.
    const Expr end = find_cut(bytes, limit, size, of_characters);
    return if_else(start < limit,
                   merge_all(hash_units(slice(bytes, start, end - start), of_characters), units), units);
  };
  return result(
      for_each(range((size + (kPieceSize - 1)) / kPieceSize), appender(ScalarKind::u32), add_piece));
}

Expr hash_runs(const Expr& units, const Expr& size) {
  const Expr width = min(size, length(units));
  return map(range(if_else(width == 0, width, length(units) - width + 1)), [&](const Expr& first) {
    const Expr terms = map(range(width), [&](const Expr& place) {
      return mix(lookup(units, first + place) + as_u32(place + 1) * 0x9E3779B9);
    });
    return mix(reduce(terms, BinaryOp::add));
  });
}

Expr bytes_of(const Expr& text) {
  const Type& type = text.type().non_null();
  const Expr present = coalesce(text, zero_of(type));
  if (type.is_string()) return as_stored(present);
  if (type != Type::vector(ScalarKind::u8) && type != Type::vector(ScalarKind::i8))
    type_error("shingles", "a text must be str, vec[u8] or vec[i8], not " + text.type().to_string());
  return unsigned_bytes(present);
}

}  // namespace

Expr shingles(const Expr& texts, const Expr& size, bool of_characters) {
  element_type("shingles", "the list of texts", texts);
  return map(texts,
             [&](const Expr& text) { return hash_runs(units_of(bytes_of(text), of_characters), size); });
}

}  // namespace spotweld::ir::ops
