// Probing dictionaries, to the rules in ir/data/key_hash.h.

#include "compiler/kernel/lowering/dictionary.h"

#include "compiler/kernel/lowering/prefetch.h"

namespace spotweld::compiler::kernel {

// A search that starts near the end of a cache line often runs on into the next.
void prefetch_slots(Code& code, const Item& slots, Operand hash) {
  const Operand home = code.cast(ScalarKind::i64, hash);
  const Operand first = code.both(code.add(home, home), code.subtract(slots.length(), integer(2)));
  code.prefetch(slots.storage.address, first, slots.storage.stride);
  code.prefetch(slots.storage.address, code.add(first, integer(4)), slots.storage.stride);
}

Probe probe(Code& code, const Item& slots, const Storage& keys, const Key& key) {
  const Operand hash = key.hash();
  const Operand last = code.subtract(slots.length(), integer(2));
  const Operand home = code.cast(ScalarKind::i64, hash);
  const Local slot = code.declare(code.subtract(code.add(home, home), integer(2)));
  const Local entry = code.declare(integer(-1));
  const Storage occupants = advance(code, slots.storage, integer(1));
  code.repeat([&] {
    // A free slot's hash is 0, and few others are, so the search seldom needs an occupant.
    const Local matches = code.declare(boolean(false));
    code.repeat([&] {
      code.assign(slot, code.both(code.add(code.read(slot), integer(2)), last));
      const Operand held = load_element(code, slots.storage, code.read(slot)).operand;
      code.assign(matches, code.equal(held, hash));
      return code.both(code.negation(code.read(matches)),
                       code.negation(code.equal(held, constant({ScalarKind::u64, 0}))));
    });
    const Operand at = code.read(slot);
    const Operand candidate =
        code.subtract(code.cast(ScalarKind::i64, load_element(code, occupants, at).operand), integer(1));
    const Operand is_taken = code.less(integer(-1), candidate);
    const Operand is_unsure = code.negation(key.is_its_hash());
    code.branch(is_unsure == boolean(false) ? is_unsure
                                            : code.both(is_unsure, code.both(is_taken, code.read(matches))),
                [&] { code.assign(matches, key.equals(code, load_element(code, keys, candidate))); });
    code.assign(entry, candidate);
    return code.both(is_taken, code.negation(code.read(matches)));
  });
  return {code.read(entry), code.read(slot)};
}

Operand find_key(Code& code, const Item& dictionary, const Item& key) {
  const Item& slots = dictionary.fields[ir::kSlots];
  const Item& direct = dictionary.fields[ir::kDirect];
  const Local position = code.declare(integer(-1));
  const auto by_hash = [&] {
    const Storage& keys = dictionary.fields[ir::kEntries].storage.children[0];
    code.assign(position, probe(code, slots, keys, Key(code, key)).entry);
  };
  const auto directly = [&] {
    if (key.kind != Item::Kind::scalar || !is_integer(key.operand.kind)) return;
    const Operand offset =
        code.subtract(code.cast(ScalarKind::i64, key.operand), dictionary.fields[ir::kDirectLow].operand);
    const auto read = [&](Operand at) {
      code.branch(code.within(at, direct.length()), [&] {
        const Operand occupant = load_element(code, direct.storage, at).operand;
        code.assign(position, code.subtract(code.cast(ScalarKind::i64, occupant), integer(1)));
      });
    };
    // Ids often come in runs, and then one load serves every lane. A GPU's memory sees that by itself.
    if (!code.in_lanes() || code.machine() == Machine::gpu) return read(offset);
    const Operand first = code.compute(Opcode::first_lane, ScalarKind::i64, {offset});
    code.branch(code.all_lanes(code.equal(offset, first)), [&] { read(first); }, [&] { read(offset); });
  };
  code.branch(code.less(integer(0), slots.length()), by_hash, directly);
  return code.read(position);
}

void prefetch_key(Code& code, const Item& dictionary, const std::function<Item()>& key) {
  const Item& slots = dictionary.fields[ir::kSlots];
  code.branch(is_uncached(code, slots), [&] { prefetch_slots(code, slots, Key(code, key()).hash()); });
  const Storage& keys = dictionary.fields[ir::kEntries].storage.children[0];
  if (keys.form != ir::Form::scalars || !is_integer(keys.kind)) return;
  prefetch_scattered(code, dictionary.fields[ir::kDirect], [&] {
    return code.subtract(code.cast(ScalarKind::i64, key().operand),
                         dictionary.fields[ir::kDirectLow].operand);
  });
}

}  // namespace spotweld::compiler::kernel
