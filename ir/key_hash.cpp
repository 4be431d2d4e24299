#include "ir/key_hash.h"

#include <bit>
#include <cmath>
#include <limits>

#include "ir/elements.h"

namespace spotweld::ir {
namespace {

std::uint64_t hash_of(const KeyBits& words) {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words) {
    hash ^= word;
    for (const std::uint64_t multiplier : kHashMultipliers) hash = (hash ^ (hash >> 32U)) * multiplier;
    hash ^= hash >> 32U;
  }
  return hash;
}

}  // namespace

KeyBits key_bits(const Value& key) {
  KeyBits words;
  std::uint64_t used = 64;
  for (Scalar scalar : flatten(key)) {
    if (is_float(scalar.kind)) {
      const auto value = convert(scalar, ScalarKind::f64).as<double>();
      scalar = convert(Scalar::of(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0),
                       scalar.kind);
    }
    const std::uint64_t width = 8 * size_of(scalar.kind);
    if (used + width > 64) {
      words.push_back(0);
      used = 0;
    }
    words.back() |= (scalar.bits & (~std::uint64_t{0} >> (64 - width))) << used;
    used += width;
  }
  return words;
}

void insert_slot(std::uint64_t* slots, std::uint64_t slot_count, std::uint64_t hash, std::uint64_t occupant) {
  std::uint64_t slot = hash & (slot_count - 1);
  while (slots[2 * slot + 1] != 0) slot = (slot + 1) & (slot_count - 1);
  slots[2 * slot] = hash;
  slots[2 * slot + 1] = occupant;
}

Value make_dictionary(const Vector& entries) {
  const std::uint64_t slot_count = std::bit_ceil(2 * static_cast<std::uint64_t>(entries.length()));
  std::vector<std::uint64_t> slots(2 * slot_count);
  for (std::int64_t i = 0; i < entries.length(); ++i) {
    insert_slot(slots.data(), slot_count, hash_of(key_bits(entries.at(i).fields()[0])), i + 1);
  }
  return Value::Fields{entries,
                       Vector(Chunk::of(own_column(ScalarKind::u64, std::move(slots)),
                                        2 * static_cast<std::int64_t>(slot_count))),
                       Vector(Chunk::empty(ScalarKind::i32)), Scalar{}};
}

}  // namespace spotweld::ir
