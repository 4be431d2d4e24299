#include "ir/data/key_hash.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/core/logical_type.h"
#include "ir/data/elements.h"

namespace spotweld::ir {
namespace {

constexpr std::uint64_t kWordBits = 64;

std::uint64_t width_of(Scalar scalar) { return 8 * size_of(scalar.kind); }

std::uint64_t canonical_bits(Scalar scalar) {
  if (is_float(scalar.kind)) {
    const auto value = convert(scalar, ScalarKind::f64).as<double>();
    scalar = convert(Scalar::of(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0),
                     scalar.kind);
  }
  return scalar.bits & (~std::uint64_t{0} >> (kWordBits - width_of(scalar)));
}

class KeyPacker {
 public:
  void add(const Value& value) {
    if (value.is_scalar()) return add(value.scalar());
    if (value.is_structure()) {
      for (const Value& field : value.fields()) add(field);
      return;
    }
    add(Scalar::of(value.vector().length()));
    for (const Value& element : elements_of(value.vector())) {
      add(element);
      if (!element.is_scalar()) used_ = kWordBits;
    }
    used_ = kWordBits;
  }

  KeyBits words() && { return std::move(words_); }

 private:
  void add(Scalar scalar) {
    if (used_ + width_of(scalar) > kWordBits) {
      words_.push_back(0);
      used_ = 0;
    }
    words_.back() |= canonical_bits(scalar) << used_;
    used_ += width_of(scalar);
  }

  KeyBits words_;
  std::uint64_t used_ = kWordBits;
};

struct ShortKey {
  void add(const Value& value) {
    if (value.is_scalar()) return shift_in(canonical_bits(value.scalar()), width_of(value.scalar()));
    if (value.is_structure()) {
      for (const Value& field : value.fields()) add(field);
      return;
    }
    const Chunk& chunk = value.vector().chunks()[0];
    const bool is_bytes =
        chunk.form == Form::scalars && is_integer(chunk.column.kind) && size_of(chunk.column.kind) == 1;
    (is_bytes ? has_bytes : has_other_vector) = true;
    const auto length = static_cast<std::uint64_t>(value.vector().length());
    shift_in(is_bytes && length > 0 && length < 8 ? key_bits(value)[1] : 0, 8 * length);
    shift_in(length, kShortLengthBits);
  }

  void shift_in(std::uint64_t part, std::uint64_t its_width) {
    width += its_width;
    if (width <= kShortKeyBits) bits = bits << its_width | part;
  }

  std::uint64_t bits = 0;
  std::uint64_t width = 0;
  bool has_bytes = false;
  bool has_other_vector = false;
};

std::uint64_t mix(std::uint64_t x, std::uint64_t mask = ~std::uint64_t{0}) {
  for (const std::uint64_t multiplier : kHashMultipliers) x = ((x ^ (x >> 32U)) * multiplier) & mask;
  return x ^ (x >> 32U);
}

Value canonical_half(std::uint16_t bits) {
  const std::int64_t magnitude = bits & kHalfMagnitude;
  return Scalar::of(static_cast<std::uint16_t>(magnitude > kHalfInfinity ? kHalfNan
                                               : magnitude == 0          ? 0
                                                                         : bits));
}

// As many months as fit, then as many days, and no negative rest unless those are at their limits.
Value canonical_interval(const Value::Fields& parts, TimeUnit unit) {
  const auto floored = [](std::int64_t x, std::int64_t by) { return x / by - (x % by < 0 ? 1 : 0); };
  const auto narrow = [](std::int64_t x) {
    return static_cast<std::int32_t>(std::clamp<std::int64_t>(x, INT32_MIN, INT32_MAX));
  };
  const std::int64_t day = ticks_in(TimeUnit::day, unit);
  const std::int64_t ticks = parts[kTicks].integer();
  const std::int64_t all_days =
      parts[kMonths].integer() * kDaysInMonth + parts[kDays].integer() + floored(ticks, day);
  const std::int32_t months = narrow(floored(all_days, kDaysInMonth));
  const std::int64_t days_left = all_days - months * kDaysInMonth;
  const std::int32_t days = narrow(days_left);
  const std::uint64_t rest = (ticks % day + day) % day + static_cast<std::uint64_t>(days_left - days) * day;
  return Value::Fields{Scalar::of(months), Scalar::of(days), Scalar{ScalarKind::i64, rest}};
}

}  // namespace

Value zero_of(const Type& type) {
  if (form_of(type) == Form::scalars) return Scalar{stored_kind(type), 0};
  if (form_of(type) == Form::vectors) return Vector(Chunk::empty(child_types(type)[0]));
  Value::Fields fields;
  for (const Type& field : child_types(type)) fields.push_back(zero_of(field));
  return fields;
}

Value canonical_key(const Value& key, const Type& type) {
  if (!has_loose_keys(type)) return key;
  if (type.is(LogicalKind::f16)) return canonical_half(key.scalar().as<std::uint16_t>());
  if (type.is(LogicalKind::interval)) return canonical_interval(key.fields(), type.logical().unit);
  if (type.is_nullable() && !key.fields()[kIsValid].scalar().as<bool>()) return zero_of(type);
  const std::vector<Type> children = child_types(type);
  std::vector<Value> parts = key.is_vector() ? elements_of(key.vector()) : key.fields();
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = canonical_key(parts[i], children[key.is_vector() ? 0 : i]);
  return key.is_vector() ? Value(make_vector(children[0], parts)) : Value(parts);
}

KeyBits key_bits(const Value& key) {
  KeyPacker packer;
  packer.add(key);
  return std::move(packer).words();
}

std::uint64_t hash_of(const Value& key) {
  ShortKey packed;
  packed.add(key);
  const bool may_be_short = packed.has_bytes && !packed.has_other_vector;
  if (may_be_short && packed.width <= kShortKeyBits)
    return std::rotl(mix(packed.bits, ~std::uint64_t{0} >> 1U), kShortKeyRotation) | kShortKeyMark;
  std::uint64_t hash = 0;
  for (const std::uint64_t word : key_bits(key)) hash = mix(hash ^ word);
  return may_be_short ? hash & ~kShortKeyMark : hash;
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
    insert_slot(slots.data(), slot_count, hash_of(entries.at(i).fields()[0]), i + 1);
  }
  return Value::Fields{entries,
                       Vector(Chunk::of(own_column(ScalarKind::u64, std::move(slots)),
                                        2 * static_cast<std::int64_t>(slot_count))),
                       Vector(Chunk::empty(ScalarKind::i32)), Scalar{}};
}

std::int64_t find_key(const Value& dictionary, const Value& key) {
  const Value::Fields& parts = dictionary.fields();
  const Vector& slots = parts[kSlots].vector();
  if (slots.length() == 0) {
    const Vector& direct = parts[kDirect].vector();
    if (direct.length() == 0) return -1;
    const std::uint64_t offset =
        convert(key.scalar(), ScalarKind::i64).bits - parts[kDirectLow].scalar().bits;
    return std::cmp_less(offset, direct.length()) ? direct.at(static_cast<std::int64_t>(offset)).integer() - 1
                                                  : -1;
  }
  const KeyBits words = key_bits(key);
  const std::int64_t mask = slots.length() / 2 - 1;
  for (std::int64_t slot = static_cast<std::int64_t>(hash_of(key)) & mask;; slot = (slot + 1) & mask) {
    const std::int64_t position = slots.at(2 * slot + 1).integer() - 1;
    if (position < 0 || key_bits(parts[kEntries].vector().at(position).fields()[0]) == words) return position;
  }
}

}  // namespace spotweld::ir
