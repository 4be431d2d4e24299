#include "ir/ops/similarity/signing/shingles.h"

#include <cstddef>
#include <cstdint>

#include <fmt/format.h>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// The hash of each run of `size` units, or of all if there are fewer. `salt` is a u32.
Expr hash_runs(const Expr& units, const Expr& size, const Expr& salt) {
  const Expr width = min(size, length(units));
  return map(range(if_else(width == 0, width, length(units) - width + 1)), [&](const Expr& first) {
    const Expr terms = map(range(width), [&](const Expr& place) {
      const Expr unit = lookup(units, first + place);
      return map_halves(
          unit, [&](std::size_t half) { return mix(unit[half] + cast(u32, place + 1) * 0x9E3779B9); });
    });
    const Expr sums = reduce(terms, BinaryOp::add);
    const Expr low = mix(sums[0] + salt);
    return sums.type().fields().size() == 1 ? low : cast(u64, mix(sums[1] + salt)) << 32 | cast(u64, low);
  });
}

}  // namespace

ShingleRules shingle_rules(const std::string& operation, std::int64_t size, bool of_characters,
                           std::int64_t version) {
  if (size < 1)
    throw Error(ErrorCode::invalid_value, operation, fmt::format("the size is {}, below 1", size));
  if (version < 1 || version > kNewestShingles) {
    throw Error(ErrorCode::invalid_value, operation,
                fmt::format("the version is {}, outside 1..{}", version, kNewestShingles));
  }
  return {{static_cast<int>(version), of_characters}, number_input(size)};
}

Expr text_bytes(std::string_view operation, const Expr& text) {
  const Type& type = text.type().non_null();
  const Expr present = coalesce(text, zero_of(type));
  if (type.is_string()) return as_stored(present);
  if (type != Type::vector(u8) && type != Type::vector(i8))
    type_error(operation, "a text must be str, vec[u8] or vec[i8], not " + text.type().to_string());
  return unsigned_bytes(present);
}

Expr shingles(const Expr& texts, const ShingleRules& rules) {
  element_type("shingles", "the list of texts", texts);
  return map(texts, [&](const Expr& text) {
    return hash_runs(unit_hashes(text_bytes("shingles", text), rules.units, literal(false)), rules.size,
                     constant(u32, 0));
  });
}

// A short text goes through the same code again, so that it is compiled once.
Expr compared_hashes(const Expr& bytes, const ShingleRules& rules) {
  enum State : std::uint8_t { kIsShort, kUnits };
  const auto cut = [&](const Expr& state) {
    Names names;
    const Expr units = names("units", unit_hashes(bytes, rules.units, names("was_short", state[kIsShort])));
    const Expr goes_on = names("goes_on", is_false(state[kIsShort]) & (length(units) <= rules.size));
    return names.in(tuple({tuple({state[kIsShort] | goes_on, units}), goes_on}));
  };
  const Expr start = tuple({literal(false), empty_vector(unit_hash_type(rules.units))});
  Names names;
  const Expr last = names("last", iterate(start, cut));
  const Expr units = names("units", last[kUnits]);
  return names.in(
      hash_runs(units, if_else(last[kIsShort], length(units), rules.size), cast(u32, last[kIsShort])));
}

void declare_shingles(Operations& operations) {
  operations.add("shingles(texts, size: i64 = 5, version: i64 = 2, unit: word|character, hash: u32|u64)",
                 "For each text, a hash of each run of `size` units", [](const Call& a) {
                   ShingleRules rules = shingle_rules("shingles", a.option("size"),
                                                      a.chooses("unit", "character"), a.option("version"));
                   rules.units.is_wide = a.chooses("hash", "u64");
                   return shingles(a[0], rules);
                 });
}

}  // namespace spotweld::ir::ops
