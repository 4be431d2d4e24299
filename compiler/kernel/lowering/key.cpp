#include "compiler/kernel/lowering/key.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "compiler/kernel/lowering/bytes.h"
#include "compiler/kernel/lowering/control.h"
#include "ir/data/key_hash.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

constexpr ScalarKind kWord = ScalarKind::u64;
constexpr std::int64_t kWordSize = sizeof(Word);
constexpr std::int64_t kUsualWords = 3;

Operand word(std::uint64_t value) { return constant(ir::Scalar::of(value)); }

Operand canonical_bits(Code& code, Operand x) {
  if (is_float(x.kind)) {
    const Operand nan = constant(convert(ir::Scalar::of(std::numeric_limits<double>::quiet_NaN()), x.kind));
    const Operand without_minus_zero = code.add(x, constant({x.kind, 0}));
    const Operand canonical = code.select(code.equal(x, x), without_minus_zero, nan);
    x = code.compute(Opcode::bitcast, x.kind == ScalarKind::f32 ? ScalarKind::u32 : kWord, {canonical});
  }
  const Operand extended = code.cast(kWord, x);
  if (!is_signed(x.kind) || x.kind == ScalarKind::i64) return extended;
  return code.both(extended, word((std::uint64_t{1} << (8U * size_of(x.kind))) - 1));
}

// `low`, with `high` from byte number `bytes` up.
Operand joined(Code& code, Operand low, Operand high, Operand bytes) {
  const Operand shift = code.cast(kWord, code.multiply(bytes, integer(8)));
  return code.binary(BinaryOp::bit_or, low, code.binary(BinaryOp::shift_left, high, shift));
}

// A key's parts in order: words, as scalars, and vectors.
std::vector<Item> parts_of(Code& code, Item key) {
  std::vector<Item> parts;
  std::int64_t used = kWordSize;
  for (const Item* leaf : leaves(key)) {
    const std::int64_t size = size_of(leaf->operand.kind);
    if (used + size <= kWordSize) {
      Operand& last = parts.back().operand;
      last = joined(code, last, canonical_bits(code, leaf->operand), integer(used));
      used += size;
    } else {
      parts.push_back(leaf->kind == Item::Kind::vector ? *leaf
                                                       : Item::scalar(canonical_bits(code, leaf->operand)));
      used = size;
    }
  }
  return parts;
}

bool holds_scalars(const Item& vector) { return vector.storage.form == ir::Form::scalars; }

// A vector is walked in steps: a word of its scalars, or else one element.
Operand step_count(Code& code, const Item& vector) {
  if (!holds_scalars(vector)) return vector.length();
  const Operand bytes = code.multiply(vector.length(), integer(size_of(vector.storage.kind)));
  return code.binary(BinaryOp::shift_right, code.add(bytes, integer(kWordSize - 1)), integer(3));
}

Item step_of(Code& code, const Item& vector, Operand step) {
  if (!holds_scalars(vector)) return load_element(code, vector.storage, step);
  const Operand size = integer(size_of(vector.storage.kind));
  if (holds_bytes(vector) || (is_integer(vector.storage.kind) && vector.storage.stride == size)) {
    Item bytes = Item::vector(code.multiply(vector.length(), size), vector.storage);
    if (!holds_bytes(vector)) bytes.storage = Storage::packed(ScalarKind::u8, vector.storage.address);
    return Item::scalar(word_at(code, bytes, code.multiply(step, integer(kWordSize))));
  }
  const Operand per_word = integer(kWordSize / size_of(vector.storage.kind));
  const Operand first = code.multiply(step, per_word);
  const Operand count = code.binary(BinaryOp::min, code.subtract(vector.length(), first), per_word);
  const Storage storage = advance(code, vector.storage, first);
  const Local bits = code.declare(word(0));
  code.serial_for(count, [&](Operand i) {
    const Operand next = canonical_bits(code, load_element(code, storage, i).operand);
    code.assign(bits, joined(code, code.read(bits), next, code.multiply(i, size)));
  });
  return Item::scalar(code.read(bits));
}

Operand mix(Code& code, Operand x, std::optional<Operand> mask = std::nullopt) {
  const auto fold = [&](Operand y) {
    return code.binary(BinaryOp::bit_xor, y, code.binary(BinaryOp::shift_right, y, word(32)));
  };
  for (const std::uint64_t multiplier : ir::kHashMultipliers) {
    x = code.multiply(fold(x), word(multiplier));
    if (mask) x = code.both(x, *mask);
  }
  return fold(x);
}

Operand take_in(Code& code, Operand hash, const std::vector<Item>& parts) {
  for (const Item& part : parts) {
    hash = mix(code, code.binary(BinaryOp::bit_xor, hash, code.cast(kWord, part.operand)));
    if (part.kind != Item::Kind::vector) continue;
    const auto with_step = [&](Operand before, Operand step) {
      return take_in(code, before, parts_of(code, step_of(code, part, step)));
    };
    const Operand steps = step_count(code, part);
    // The end of a loop is mispredicted, so the words that most strings have go without one.
    const std::int64_t unrolled = holds_bytes(part) ? kUsualWords : 0;
    for (std::int64_t step = 0; step < unrolled; ++step)
      hash = code.select(code.less(integer(step), steps), with_step(hash, integer(step)), hash);
    const Local running = code.declare(hash);
    code.serial_for(code.subtract(steps, integer(unrolled)), [&](Operand step) {
      code.assign(running, with_step(code.read(running), code.add(step, integer(unrolled))));
    });
    hash = code.read(running);
  }
  return hash;
}

bool is_vector(const Item* leaf) { return leaf->kind == Item::Kind::vector; }

bool may_be_short(const std::vector<Item*>& key) {
  return std::ranges::any_of(key, is_vector) &&
         std::ranges::all_of(key, [](const Item* leaf) { return !is_vector(leaf) || holds_bytes(*leaf); });
}

Operand is_short(Code& code, const std::vector<Item*>& key) {
  std::int64_t room = ir::kShortKeyBits;
  Operand bytes = integer(0);
  for (const Item* leaf : key) {
    room -= is_vector(leaf) ? ir::kShortLengthBits : 8 * size_of(leaf->operand.kind);
    if (is_vector(leaf)) bytes = code.add(bytes, leaf->length());
  }
  return room < 0 ? boolean(false) : code.binary(BinaryOp::less_equal, bytes, integer(room / 8));
}

Operand shifted(Code& code, BinaryOp way, Operand x, std::int64_t by) {
  return code.binary(way, x, word(by));
}

Operand short_bits(Code& code, const std::vector<Item*>& key) {
  Operand bits = word(0);
  for (const Item* leaf : key) {
    if (!is_vector(leaf)) {
      bits = joined(code, canonical_bits(code, leaf->operand), bits, integer(size_of(leaf->operand.kind)));
      continue;
    }
    bits =
        shifted(code, BinaryOp::shift_left,
                joined(code, word_at(code, *leaf, integer(0)), bits, leaf->length()), ir::kShortLengthBits);
    bits = code.binary(BinaryOp::bit_or, bits, code.cast(kWord, leaf->length()));
  }
  return bits;
}

Operand short_hash(Code& code, const std::vector<Item*>& key) {
  const Operand mixed = mix(code, short_bits(code, key), word(~std::uint64_t{0} >> 1U));
  const Operand rotated =
      code.binary(BinaryOp::bit_or, shifted(code, BinaryOp::shift_left, mixed, ir::kShortKeyRotation),
                  shifted(code, BinaryOp::shift_right, mixed, 64 - ir::kShortKeyRotation));
  return code.binary(BinaryOp::bit_or, rotated, word(ir::kShortKeyMark));
}

}  // namespace

Operand are_equal(Code& code, const Item& left, const Item& right) {
  const std::vector<Item> others = parts_of(code, right);
  const Local same = code.declare(boolean(true));
  const auto demand = [&](Operand condition) { code.assign(same, code.both(code.read(same), condition)); };
  for (std::size_t i = 0; const Item& part : parts_of(code, left)) {
    const Item& other = others[i++];
    if (part.kind == Item::Kind::vector && holds_bytes(part)) {
      demand(same_bytes(code, part, other));
      continue;
    }
    demand(code.equal(part.operand, other.operand));
    if (part.kind != Item::Kind::vector) continue;
    code.serial_for(code.select(code.read(same), step_count(code, part), integer(0)), [&](Operand step) {
      const Item own = step_of(code, part, step);
      demand(are_equal(code, own, step_of(code, other, step)));
    });
  }
  return code.read(same);
}

bool can_be_packed(Item key) { return may_be_short(leaves(key)); }

Operand packed_key(Code& code, Item key, Operand otherwise) {
  const std::vector<Item*> all = leaves(key);
  return code.select(is_short(code, all), short_bits(code, all), otherwise);
}

Operand Key::equals(Code& code, const Item& other) const {
  if (!can_be_packed(item_)) return are_equal(code, item_, other);
  return code.lane_by_lane(ScalarKind::boolean, [&] { return are_equal(code, item_, other); });
}

Key::Key(Code& code, Item item) : item_(std::move(item)) {
  if (const std::vector<Item*> all = leaves(item_); may_be_short(all)) {
    const auto long_hash = [&] {
      const Operand whole =
          code.lane_by_lane(kWord, [&] { return take_in(code, word(0), parts_of(code, item_)); });
      return Item::scalar(code.both(whole, word(~ir::kShortKeyMark)));
    };
    is_its_hash_ = is_short(code, all);
    hash_ =
        choose(code, is_its_hash_, [&] { return Item::scalar(short_hash(code, all)); }, long_hash).operand;
    return;
  }
  const std::vector<Item> parts = parts_of(code, item_);
  hash_ = take_in(code, word(0), parts);
  is_its_hash_ = boolean(parts.empty() || (parts.size() == 1 && parts[0].kind == Item::Kind::scalar));
}

}  // namespace spotweld::compiler::kernel
