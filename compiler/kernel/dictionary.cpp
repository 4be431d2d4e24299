// Probing and filling dictionaries, to the rules in ir/key_hash.h.

#include "compiler/kernel/dictionary.h"

#include "compiler/kernel/key.h"
#include "compiler/kernel/sink.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

constexpr ScalarKind kWord = ScalarKind::u64;
constexpr std::int64_t kLeastSlots = 16;
// A table of up to this many bytes stays in the cache without help.
constexpr std::int64_t kCachedBytes = 1 << 20;

Operand is_uncached(Code& code, const Item& table) {
  return code.less(integer(kCachedBytes / size_of(table.storage.kind)), table.length());
}

// A search that starts near the end of a cache line often runs on into the next.
void prefetch_slots(Code& code, const Item& slots, Operand hash) {
  const Operand home = code.cast(ScalarKind::i64, hash);
  const Operand first = code.both(code.add(home, home), code.subtract(slots.length(), integer(2)));
  code.prefetch(slots.storage.address, first, slots.storage.stride);
  code.prefetch(advance(code, slots.storage, integer(4)).address, first, slots.storage.stride);
}

struct Probe {
  Operand entry;  ///< -1 if the key is absent.
  Operand slot;   ///< The index of the word where the search stopped.
};

// `slots` must have a free slot.
Probe probe(Code& code, const Item& slots, const Storage& keys, const Key& key) {
  const Operand hash = key.hash();
  const Operand last = code.subtract(slots.length(), integer(2));
  const Operand home = code.cast(ScalarKind::i64, hash);
  const Local slot = code.declare(code.subtract(code.add(home, home), integer(2)));
  const Local entry = code.declare(integer(-1));
  const Storage occupants = advance(code, slots.storage, integer(1));
  code.repeat([&] {
    const Operand at = code.both(code.add(code.read(slot), integer(2)), last);
    const Operand candidate =
        code.subtract(code.cast(ScalarKind::i64, load_element(code, occupants, at).operand), integer(1));
    const Operand is_taken = code.less(integer(-1), candidate);
    const Local matches = code.declare(code.equal(load_element(code, slots.storage, at).operand, hash));
    code.branch(key.is_its_hash() ? boolean(false) : code.both(is_taken, code.read(matches)),
                [&] { code.assign(matches, key.equals(code, load_element(code, keys, candidate))); });
    code.assign(slot, at);
    code.assign(entry, candidate);
    return code.both(is_taken, code.negation(code.read(matches)));
  });
  return {code.read(entry), code.read(slot)};
}

/// Judges, from a sample of the keys and of the values, whether a table is worth its cache misses. The sample
/// always enters the table, so the gate closes once keys begin to repeat, be they many or a few frequent
/// ones.
class Gate {
 public:
  Gate(Code& code, Operand patience) : patience_(patience), novelty_(code.declare(integer(0))) {}

  Operand lets_pass(Code& code, const Key& key, Operand entries) const {
    const Local passes = code.declare(code.less(integer(0), code.read(novelty_)));
    code.branch(code.read(passes),
                [&] { code.assign(passes, code.negation(is_sampled(code, key, entries))); });
    return code.read(passes);
  }

  void observe(Code& code, const Key& key, Operand entries, Operand is_new) const {
    code.branch(code.less(patience_, entries), [&] {
      code.branch(is_sampled(code, key, entries), [&] {
        const Operand moved = code.add(code.read(novelty_), code.select(is_new, integer(1), integer(-1)));
        const Operand capped = code.binary(BinaryOp::min, moved, integer(kMemory));
        code.assign(novelty_, code.binary(BinaryOp::max, capped, integer(-kMemory)));
      });
    });
  }

  Local& state() { return novelty_; }

 private:
  static constexpr std::int64_t kMemory = 16;

  // One key in 64, by bits of its hash that neither a table nor a partition goes by, and one entry in 61, a
  // period that data seldom has.
  static Operand is_sampled(Code& code, const Key& key, Operand entries) {
    const Operand by_key =
        code.equal(code.both(key.hash(), constant({kWord, std::uint64_t{63} << 40U})), constant({kWord, 0}));
    const Operand by_entry = code.equal(code.binary(BinaryOp::remainder, entries, integer(61)), integer(0));
    return code.binary(BinaryOp::bit_or, by_key, by_entry);
  }

  Operand patience_;
  Local novelty_;  ///< Of the latest sampled keys, how many more were new than not.
};

class HashedSink : public ClonableSink<HashedSink> {
 public:
  HashedSink(Code& code, const ir::BuilderType& type, std::optional<Operand> patience)
      : type_(type),
        entries_(code, type.merged()),
        arena_(code.arena()),
        slots_(code.declare(integer(0))),
        slot_count_(code.declare(integer(0))),
        taken_(code.declare(integer(0))) {
    if (patience) gate_.emplace(code, *patience);
  }

  void merge(Code& code, const Item& value) override {
    const Key key(code, value.fields[0]);
    if (code.in_lanes()) {
      const Item slots = table(code);
      code.branch(is_uncached(code, slots), [&] { prefetch_slots(code, slots, key.hash()); });
    }
    code.each_lane([&] {
      const Local entry = code.declare(integer(-1));
      code.branch(gate_ ? code.negation(gate_->lets_pass(code, key, entries_.length(code))) : boolean(true),
                  [&] { code.assign(entry, find_or_claim(code, key)); });
      code.branch(code.less(code.read(entry), integer(0)), [&] {
        code.assign(entry, entries_.length(code));
        entries_.append(code,
                        Item::structure({value.fields[0], flat_item(type_.value, identities(code, type_))}));
      });
      entries_.combine(code, code.read(entry), type_, scalars(value.fields[1]));
    });
  }

  Item result(Code& code) override {
    const Item no_direct_table = Item::vector(integer(0), Storage::packed(ScalarKind::i32, integer(0)));
    return Item::structure({entries_.view(code), table(code), no_direct_table, Item::scalar(integer(0))});
  }

  void for_each_local(const std::function<void(Local&)>& visit) override {
    entries_.for_each_local(visit);
    visit(slots_);
    visit(slot_count_);
    visit(taken_);
    if (gate_) visit(gate_->state());
  }

 private:
  Item table(Code& code) const {
    const Operand words = code.multiply(code.read(slot_count_), integer(2));
    return Item::vector(words, Storage::packed(kWord, code.read(slots_)));
  }

  // Gives the key's entry, or -1 once it has claimed a slot for the next one.
  Operand find_or_claim(Code& code, const Key& key) const {
    keep_half_free(code);
    const Item slots = table(code);
    const Probe found = probe(code, slots, entries_.view(code).storage.children[0], key);
    const Operand is_new = code.less(found.entry, integer(0));
    code.branch(is_new, [&] {
      code.store(slots.storage.address, found.slot, key.hash());
      code.store(slots.storage.address, code.add(found.slot, integer(1)),
                 code.add(entries_.length(code), integer(1)));
      code.assign(taken_, code.add(code.read(taken_), integer(1)));
    });
    if (gate_) gate_->observe(code, key, entries_.length(code), is_new);
    return found.entry;
  }

  void keep_half_free(Code& code) const {
    const Operand count = code.read(slot_count_);
    const Operand has_room = code.less(code.multiply(code.read(taken_), integer(2)), count);
    code.branch(code.negation(has_room), [&] {
      const Operand grown = code.binary(BinaryOp::max, code.add(count, count), integer(kLeastSlots));
      code.assign(slots_, code.call(Service::grow_table, {arena_, code.read(slots_), count, grown}));
      code.assign(slot_count_, grown);
    });
  }

  ir::BuilderType type_;
  Buffer entries_;
  Operand arena_;
  Local slots_;
  Local slot_count_;
  Local taken_;
  std::optional<Gate> gate_;
};

}  // namespace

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
    code.branch(code.within(offset, direct.length()), [&] {
      const Operand occupant = load_element(code, direct.storage, offset).operand;
      code.assign(position, code.subtract(code.cast(ScalarKind::i64, occupant), integer(1)));
    });
  };
  code.branch(code.less(integer(0), slots.length()), by_hash, directly);
  return code.read(position);
}

void prefetch_key(Code& code, const Item& dictionary, const std::function<Item()>& key) {
  const Item& slots = dictionary.fields[ir::kSlots];
  code.branch(is_uncached(code, slots), [&] { prefetch_slots(code, slots, Key(code, key()).hash()); });
}

SinkPointer hashed_sink(Code& code, const ir::BuilderType& builder, std::optional<Operand> patience) {
  return std::make_shared<HashedSink>(code, builder, patience);
}

}  // namespace spotweld::compiler::kernel
