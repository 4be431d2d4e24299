// Most text needs only a table, which gives each code point's result. The steps of Unicode's annex 15 run on
// just the text in which neighbours may compose or change places.

#include "ir/ops/strings/normalization.h"

#include <cstdint>

#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/sequence/windows.h"
#include "ir/ops/strings/unicode_tables.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// For four bytes, the i32 code point that starts with the first. If none does, that byte's stand-in is
/// given with the sign bit set.
Expr decode_first(const Expr& four) {
  const auto byte = [&](int place) { return cast(i32, field(four, place)); };
  const auto continues = [&](int place) { return (byte(place) & 0xC0) == 0x80; };
  Names names;
  const Expr lead = names("lead", byte(0));
  const Expr two = names("two", (lead & 0x1F) << 6 | (byte(1) & 0x3F));
  const Expr three = names("three", (two << 6 | (byte(2) & 0x3F)) & 0xFFFF);
  const Expr all = names("all", (three & 0x7FFF) << 6 | (byte(3) & 0x3F));
  const Expr is_two = names("is_two", is_between(lead, 0xC2, 0xDF) & continues(1));
  const Expr is_three = names("is_three", is_between(lead, 0xE0, 0xEF) & continues(1) & continues(2) &
                                              (three >= 0x800) & ((three & 0xF800) != 0xD800));
  const Expr is_four = names("is_four", is_between(lead, 0xF0, 0xF4) & continues(1) & continues(2) &
                                            continues(3) & is_between(all, 0x10000, 0x10FFFF));
  const Expr stray = lead + (INT32_MIN + 0xDC00);
  return names.in(if_else(lead < 0x80, lead,
                          if_else(is_two, two, if_else(is_three, three, if_else(is_four, all, stray)))));
}

/// The u32 code points, with a space before and after.
Expr code_points(const Expr& bytes) {
  Names names;
  const Expr spaced = names("spaced", padded(bytes, constant(u8, ' '), 4));
  const Expr decoded = names("decoded", map(windows(spaced, 4), decode_first));
  const auto keep_unclaimed = [](const Expr& codes, const Expr& /*index*/, const Expr& four) {
    const Expr is_free = (field(four, 2) < 0x80) & (field(four, 1) < 0x800) & (field(four, 0) < 0x10000);
    return if_else(is_free, merge(codes, cast(u32, field(four, 3)) & kCodeMask), codes);
  };
  return names.in(result(for_each(windows(decoded, 4), appender(u32), keep_unclaimed)));
}

Expr entry_of(const UnicodeTables& tables, const Expr& code) {
  const Expr start = lookup(tables.block_starts, cast(i64, code >> kBlockShift));
  return cast(i64, start + cast(i32, code & ((1 << kBlockShift) - 1)));
}

Expr properties_of(const UnicodeTables& tables, const Expr& code) {
  return lookup(tables.properties, entry_of(tables, code));
}

/// {code points, their properties}.
Expr with_properties(const UnicodeTables& tables, const Expr& unnamed) {
  return let("codes", unnamed, [&](const Expr& codes) {
    return tuple({codes, map(codes, [&](const Expr& code) { return properties_of(tables, code); })});
  });
}

Expr combining_class(const Expr& properties) { return cast(i32, properties >> kCombiningClassShift); }
Expr is_contextual(const Expr& properties) { return (properties & kIsContextual) != 0; }

/// For the properties of two neighbours.
Expr is_out_of_order(const Expr& two) {
  const Expr later = combining_class(field(two, 1));
  return (later != 0) & (later < combining_class(field(two, 0)));
}

Expr decomposed(const UnicodeTables& tables, const Expr& codes) {
  return result(
      for_each(codes, appender(u32), [&](const Expr& parts, const Expr& /*index*/, const Expr& code) {
        return let(
            "row", cast(i64, lookup(tables.decompositions, entry_of(tables, code))), [&](const Expr& row) {
              return if_else(row < 0, merge(parts, code), merge_all(lookup(tables.sequences, row), parts));
            });
      }));
}

/// {code point, properties} for each, with every run of marks sorted by combining class.
Expr reordered(const Expr& codes, const Expr& properties) {
  const auto one_if_starter = [](const Expr& own) { return cast(i64, combining_class(own) == 0); };
  const Expr runs = scan(map(properties, one_if_starter), BinaryOp::add);
  const Expr sorted = sort_by(zip({runs, codes, properties}), [](const Expr& three) {
    return three[0] << 8 | cast(i64, combining_class(three[2]));
  });
  return if_else(any_of(windows(properties, 2), is_out_of_order),
                 map(sorted, [](const Expr& three) { return tuple({three[1], three[2]}); }),
                 zip({codes, properties}));
}

/// The canonical composite of two code points, or 0.
Expr composite_of(const UnicodeTables& tables, const Expr& first, const Expr& second) {
  constexpr std::int64_t kSyllables = 0xAC00;
  constexpr std::int64_t kVowels = 21;
  constexpr std::int64_t kFinals = 28;
  const Expr adds_vowel = is_between(first, 0x1100, 0x1112) & is_between(second, 0x1161, 0x1175);
  const Expr adds_final = is_between(first, kSyllables, 0xD7A3) & ((first - kSyllables) % kFinals == 0) &
                          is_between(second, 0x11A8, 0x11C2);

  Names names;
  const Expr pair = names("pair", cast(u64, first) << kClassShift | cast(u64, second));
  const auto pair_at = [&](const Expr& at) { return lookup(tables.compositions, at) >> kClassShift; };
  const Expr found = names("found", first_failing(integer(0), length(tables.compositions) - 1,
                                                  [&](const Expr& at) { return pair_at(at) < pair; }));
  const Expr listed = names.in(if_else(
      pair_at(found) == pair, cast(u32, lookup(tables.compositions, found) & kCodeMask), constant(u32, 0)));
  return if_else(adds_vowel, ((first - 0x1100) * kVowels + (second - 0x1161)) * kFinals + kSyllables,
                 if_else(adds_final, first + (second - 0x11A7), listed));
}

// Each step writes one code point: at its own place, or a composite at its starter's. The step's number lies
// above the code, so the last write wins.
Expr composed(const UnicodeTables& tables, const Expr& parts) {
  enum State : std::uint8_t { kNext, kStarterAt, kStarter, kLastClass, kPlaces };
  const auto step = [&](const Expr& state) {
    Names names;
    const Expr at = names("at", state[kNext]);
    const Expr part = names("part", lookup(parts, at));
    const Expr own_class = names("own_class", combining_class(part[1]));
    const Expr may_join = is_contextual(part[1]) & (state[kLastClass] < own_class);
    const Expr composite = names(
        "composite", if_else(may_join, composite_of(tables, state[kStarter], part[0]), constant(u32, 0)));
    const Expr joins = composite != 0;
    const Expr starts = (composite == 0) & (own_class == 0);
    const Expr code = names("code", if_else(joins, composite, part[0]));
    const Expr write = tuple({if_else(joins, state[kStarterAt], at), at << kClassShift | cast(i64, code)});
    const Expr next =
        tuple({at + 1, if_else(starts, at, state[kStarterAt]), if_else(joins | starts, code, state[kStarter]),
               if_else(joins, state[kLastClass], if_else(starts, constant(i32, -1), own_class)),
               merge(state[kPlaces], write)});
    return names.in(tuple({next, at + 1 < length(parts)}));
  };
  const Expr unwritten = vecmerger(repeated(integer(-1), length(parts)), BinaryOp::max);
  const Expr start = tuple({integer(0), integer(0), constant(u32, 0), constant(i32, -1), unwritten});
  const Expr written =
      filter(result(iterate(start, step)[kPlaces]), [](const Expr& one) { return one >= 0; });
  return map(written, [](const Expr& one) { return cast(u32, one & kCodeMask); });
}

Expr nfkc(const UnicodeTables& tables, const Expr& codes) {
  Names names;
  const Expr apart = names("apart", with_properties(tables, decomposed(tables, codes)));
  const Expr parts = names("parts", reordered(names("codes", apart[0]), names("properties", apart[1])));
  return names.in(composed(tables, parts));
}

Expr is_expansion(const Expr& symbol) { return symbol >= kExpansion << kClassShift; }

Expr expanded(const UnicodeTables& tables, const Expr& symbols) {
  return result(
      for_each(symbols, appender(u32), [&](const Expr& all, const Expr& /*index*/, const Expr& one) {
        return if_else(is_expansion(one),
                       merge_all(lookup(tables.sequences, cast(i64, one & kCodeMask)), all), merge(all, one));
      }));
}

}  // namespace

Expr folded_symbols(const Expr& bytes) {
  const UnicodeTables tables;
  Names names;
  const Expr given = names("given", with_properties(tables, code_points(bytes)));
  const Expr needs_context = any_of(windows(names("properties", given[1]), 2), [](const Expr& two) {
    return is_contextual(field(two, 1)) | is_out_of_order(two);
  });
  const Expr normal =
      names("normal", if_else(needs_context, with_properties(tables, nfkc(tables, given[0])), given));
  const Expr symbols = names("symbols", map(zip({normal[0], normal[1]}), [](const Expr& two) {
                               return (field(two, 0) ^ field(two, 1)) & kSymbolMask;
                             }));
  return names.in(if_else(is_expansion(reduce(symbols, BinaryOp::max)), expanded(tables, symbols), symbols));
}

}  // namespace spotweld::ir::ops
