#include "compiler/kernel/key.h"

#include <algorithm>
#include <limits>

#include "compiler/kernel/control.h"
#include "ir/key_hash.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

constexpr ScalarKind kWord = ScalarKind::u64;
constexpr std::int64_t kWordSize = sizeof(Word);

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

// From 1 to 8 bytes as a word. Two loads that overlap need no loop, and read nothing past the end.
Operand load_bytes(Code& code, Operand address, Operand count) {
  const auto load = [&](ScalarKind kind, Operand offset) {
    return code.cast(kWord, code.load(kind, address, offset, integer(1)));
  };
  const auto with = [&](Operand bits, ScalarKind kind, Operand offset) {
    return joined(code, bits, load(kind, offset), offset);
  };
  const auto by_bytes = [&] {
    const Operand middle = code.binary(BinaryOp::shift_right, count, integer(1));
    const Operand two = with(load(ScalarKind::u8, integer(0)), ScalarKind::u8, middle);
    return Item::scalar(with(two, ScalarKind::u8, code.subtract(count, integer(1))));
  };
  const auto by_halves = [&] {
    return Item::scalar(
        with(load(ScalarKind::u32, integer(0)), ScalarKind::u32, code.subtract(count, integer(4))));
  };
  return choose(code, code.less(count, integer(4)), by_bytes, by_halves).operand;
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
  const Operand per_word = integer(kWordSize / size_of(vector.storage.kind));
  const Operand first = code.multiply(step, per_word);
  const Operand count = code.binary(BinaryOp::min, code.subtract(vector.length(), first), per_word);
  const Storage storage = advance(code, vector.storage, first);
  if (is_integer(storage.kind) && storage.stride == size)
    return Item::scalar(load_bytes(code, storage.address, code.multiply(count, size)));
  const Local bits = code.declare(word(0));
  code.serial_for(count, [&](Operand i) {
    const Operand next = canonical_bits(code, load_element(code, storage, i).operand);
    code.assign(bits, joined(code, code.read(bits), next, code.multiply(i, size)));
  });
  return Item::scalar(code.read(bits));
}

Operand mixed(Code& code, Operand hash, Operand next) {
  const auto fold = [&](Operand x) {
    return code.binary(BinaryOp::bit_xor, x, code.binary(BinaryOp::shift_right, x, word(32)));
  };
  hash = code.binary(BinaryOp::bit_xor, hash, code.cast(kWord, next));
  for (const std::uint64_t multiplier : ir::kHashMultipliers)
    hash = code.multiply(fold(hash), word(multiplier));
  return fold(hash);
}

Operand take_in(Code& code, Operand hash, const std::vector<Item>& parts) {
  for (const Item& part : parts) {
    hash = mixed(code, hash, part.operand);
    if (part.kind != Item::Kind::vector) continue;
    const Local running = code.declare(hash);
    code.serial_for(step_count(code, part), [&](Operand step) {
      const std::vector<Item> inner = parts_of(code, step_of(code, part, step));
      code.assign(running, take_in(code, code.read(running), inner));
    });
    hash = code.read(running);
  }
  return hash;
}

}  // namespace

Operand are_equal(Code& code, const Item& left, const Item& right) {
  const std::vector<Item> others = parts_of(code, right);
  const Local same = code.declare(boolean(true));
  const auto demand = [&](Operand condition) { code.assign(same, code.both(code.read(same), condition)); };
  for (std::size_t i = 0; const Item& part : parts_of(code, left)) {
    const Item& other = others[i++];
    demand(code.equal(part.operand, other.operand));
    if (part.kind != Item::Kind::vector) continue;
    code.serial_for(code.select(code.read(same), step_count(code, part), integer(0)), [&](Operand step) {
      const Item own = step_of(code, part, step);
      demand(are_equal(code, own, step_of(code, other, step)));
    });
  }
  return code.read(same);
}

Key::Key(Code& code, Item item) : item_(std::move(item)) {
  const std::vector<Item> parts = parts_of(code, item_);
  hash_ = take_in(code, word(0), parts);
  is_its_hash_ = parts.empty() || (parts.size() == 1 && parts[0].kind == Item::Kind::scalar);
}

}  // namespace spotweld::compiler::kernel
