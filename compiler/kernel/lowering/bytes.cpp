#include "compiler/kernel/lowering/bytes.h"

#include "compiler/kernel/lowering/control.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

constexpr std::int64_t kBytesInWord = 8;
// A search tests so many positions before it asks whether it has found one.
constexpr std::int64_t kPositionsAtOnce = 512;

Operand bit_pattern(std::uint64_t value) { return constant(ir::Scalar::of(value)); }

Operand byte_at(Code& code, const Item& bytes, Operand index) {
  return code.load(ScalarKind::u8, bytes.storage.address, index, bytes.storage.stride);
}

Item front_of(Item bytes, Operand length) {
  bytes.operand = length;
  return bytes;
}

Operand differing_bits(Code& code, const Item& left, const Item& right, Operand start) {
  return code.binary(BinaryOp::bit_xor, word_at(code, left, start), word_at(code, right, start));
}

// The start of the first word in which two vectors of one length differ, or else of their
// last.
Operand first_differing_word(Code& code, const Item& left, const Item& right) {
  const Local at = code.declare(integer(-kBytesInWord));
  code.repeat([&] {
    const Operand next = code.add(code.read(at), integer(kBytesInWord));
    code.assign(at, next);
    return code.both(code.equal(differing_bits(code, left, right, next), bit_pattern(0)),
                     code.less(code.add(next, integer(kBytesInWord)), left.length()));
  });
  return code.read(at);
}

bool compares_at_once(const Code& code, const Item& left, const Item& right) {
  return code.machine() == Machine::cpu && left.storage.stride == integer(1) &&
         right.storage.stride == integer(1);
}

// They have one length, which is not 0.
Operand same_contents(Code& code, const Item& left, const Item& right) {
  if (compares_at_once(code, left, right))
    return code.compute(Opcode::same_memory, ScalarKind::boolean,
                        {left.storage.address, right.storage.address, left.length()});
  return code.equal(differing_bits(code, left, right, first_differing_word(code, left, right)),
                    bit_pattern(0));
}

Operand sign_of_difference(Code& code, Operand left, Operand right) {
  const Operand after = code.cast(ScalarKind::i32, code.less(right, left));
  return code.subtract(after, code.cast(ScalarKind::i32, code.less(left, right)));
}

}  // namespace

bool holds_bytes(const Item& vector) {
  const Storage& storage = vector.storage;
  return storage.form == ir::Form::scalars && is_integer(storage.kind) && size_of(storage.kind) == 1;
}

Operand word_at(Code& code, const Item& bytes, Operand start) {
  const Operand left =
      code.binary(BinaryOp::min, code.subtract(bytes.length(), start), integer(kBytesInWord));
  const Operand count = start == integer(0) ? left : code.binary(BinaryOp::max, left, integer(0));
  const auto at_once = [&] {
    return Item::scalar(
        code.compute(Opcode::load_bytes, ScalarKind::u64, {code.add(bytes.storage.address, start), count}));
  };
  const auto in_turn = [&] {
    const Local bits = code.declare(bit_pattern(0));
    code.serial_for(count, [&](Operand i) {
      const Operand next = code.cast(ScalarKind::u64, byte_at(code, bytes, code.add(start, i)));
      const Operand place = code.cast(ScalarKind::u64, code.multiply(i, integer(8)));
      code.assign(bits, code.binary(BinaryOp::bit_or, code.read(bits),
                                    code.binary(BinaryOp::shift_left, next, place)));
    });
    return Item::scalar(code.read(bits));
  };
  if (code.machine() == Machine::gpu) return in_turn().operand;
  return choose(code, code.equal(bytes.storage.stride, integer(1)), at_once, in_turn).operand;
}

// Lanes settle what the length and the first word can, and the few that are left go on alone.
Operand same_bytes(Code& code, const Item& left, const Item& right) {
  const Local same = code.declare(code.equal(left.length(), right.length()));
  if (!code.in_lanes() && compares_at_once(code, left, right)) {
    code.branch(code.both(code.read(same), code.less(integer(0), left.length())),
                [&] { code.assign(same, same_contents(code, left, right)); });
    return code.read(same);
  }
  code.branch(code.read(same), [&] {
    code.assign(same, code.equal(differing_bits(code, left, right, integer(0)), bit_pattern(0)));
    code.branch(code.both(code.read(same), code.less(integer(kBytesInWord), left.length())), [&] {
      code.assign(same,
                  code.lane_by_lane(ScalarKind::boolean, [&] { return same_contents(code, left, right); }));
    });
  });
  return code.read(same);
}

Operand compare_bytes(Code& code, const Item& left, const Item& right) {
  const Operand common = code.binary(BinaryOp::min, left.length(), right.length());
  const Item first = front_of(left, common);
  const Item second = front_of(right, common);
  const Operand at = first_differing_word(code, first, second);
  const Operand own = word_at(code, first, at);
  const Operand other = word_at(code, second, at);
  // The bytes up to the first that differs, which is then the most significant.
  const Operand differing = code.binary(BinaryOp::bit_xor, own, other);
  const Operand low_bits =
      code.binary(BinaryOp::bit_xor, differing, code.subtract(differing, bit_pattern(1)));
  const Operand decisive =
      code.multiply(code.both(low_bits, bit_pattern(0x0101010101010101)), bit_pattern(0xFF));
  const Operand by_length = sign_of_difference(code, left.length(), right.length());
  const Operand by_byte = sign_of_difference(code, code.both(own, decisive), code.both(other, decisive));
  return code.select(code.equal(own, other), by_length, by_byte);
}

// Lanes test a position's first and last byte, and only where both match is the rest compared.
Operand find_bytes(Code& code, const Item& bytes, const Item& part) {
  const Operand last = code.subtract(part.length(), integer(1));
  const Operand positions = code.subtract(bytes.length(), last);
  const Local found = code.declare(code.select(code.less(last, integer(0)), integer(0), integer(-1)));
  const auto is_open = [&] { return code.less(code.read(found), integer(0)); };
  code.branch(is_open(), [&] {
    const Operand first_byte = byte_at(code, part, integer(0));
    const Operand last_byte = byte_at(code, part, last);
    const auto test = [&](Operand at) {
      const Operand begins = code.equal(byte_at(code, bytes, at), first_byte);
      code.branch(code.both(begins, code.equal(byte_at(code, bytes, code.add(at, last)), last_byte)), [&] {
        code.each_lane([&] {
          const Item here = Item::vector(part.length(), advance(code, bytes.storage, at));
          code.branch(is_open(), [&] {
            code.assign(found, code.select(same_contents(code, here, part), at, integer(-1)));
          });
        });
      });
    };
    const Local next = code.declare(integer(0));
    code.repeat([&] {
      const Operand start = code.read(next);
      const Operand count =
          code.binary(BinaryOp::min, code.subtract(positions, start), integer(kPositionsAtOnce));
      code.lane_for(count, [&](Operand i) { test(code.add(start, i)); }, 4);
      code.assign(next, code.add(start, integer(kPositionsAtOnce)));
      return code.both(is_open(), code.less(code.read(next), positions));
    });
  });
  return code.read(found);
}

}  // namespace spotweld::compiler::kernel
