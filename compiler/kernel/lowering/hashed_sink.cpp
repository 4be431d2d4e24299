// Filling a dictionary, to the rules in ir/data/key_hash.h.

#include "compiler/analysis/lanes.h"
#include "compiler/kernel/lowering/dictionary.h"
#include "compiler/kernel/lowering/prefetch.h"
#include "compiler/kernel/lowering/sink.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

constexpr ScalarKind kHashKind = ScalarKind::u64;
constexpr std::int64_t kLeastSlots = 16;
// So many entries at most have a total in each lane.
constexpr std::int32_t kMostEntries = 16;
// A search in lanes costs as much however few are active.
constexpr std::int64_t kFewestSearching = 6;
// Lanes wait for the longest of their searches, so below so many slots, a block's table has so many for each
// key.
constexpr std::pair<std::int64_t, std::int64_t> kSparseTables[] = {{1 << 19, 4}, {1 << 14, 8}};

/// Judges, from a sample of the keys and of the values, whether a table is worth its cache misses. The sample
/// always enters the table, so the gate closes once keys begin to repeat, be they many or a few frequent
/// ones.
class Gate {
 public:
  Gate(Code& code, Operand bypass_threshold)
      : bypass_threshold_(bypass_threshold), novelty_(code.declare(integer(0))) {}

  Operand lets_pass(Code& code, const Key& key, Operand entries) const {
    const Local passes = code.declare(code.negation(is_closed(code)));
    code.branch(code.read(passes),
                [&] { code.assign(passes, code.negation(is_sampled(code, key, entries))); });
    return code.read(passes);
  }

  void observe(Code& code, const Key& key, Operand entries, Operand is_new) const {
    code.branch(code.less(bypass_threshold_, entries), [&] {
      code.branch(is_sampled(code, key, entries), [&] {
        const Operand moved = code.add(code.read(novelty_), code.select(is_new, integer(1), integer(-1)));
        const Operand capped = code.binary(BinaryOp::min, moved, integer(kMemory));
        code.assign(novelty_, code.binary(BinaryOp::max, capped, integer(-kMemory)));
      });
    });
  }

  Operand is_closed(Code& code) const { return code.less(code.read(novelty_), integer(1)); }
  Local& state() { return novelty_; }

 private:
  static constexpr std::int64_t kMemory = 16;

  // One key in 64, by bits of its hash that neither a table nor a partition goes by, and one entry in 61, a
  // period that data seldom has.
  static Operand is_sampled(Code& code, const Key& key, Operand entries) {
    const Operand by_key = code.equal(code.both(key.hash(), constant({kHashKind, std::uint64_t{63} << 40U})),
                                      constant({kHashKind, 0}));
    const Operand by_entry = code.equal(code.binary(BinaryOp::remainder, entries, integer(61)), integer(0));
    return code.binary(BinaryOp::bit_or, by_key, by_entry);
  }

  Operand bypass_threshold_;
  Local novelty_;  ///< Of the latest sampled keys, how many more were new than not.
};

/// The first keys of a dictionary of strings, each as one word. A long one is equal to none.
class PackedKeys {
 public:
  explicit PackedKeys(Code& code)
      : words_(code.declare(constant({kHashKind, 0}), kMostEntries)), count_(code.declare(integer(0))) {}

  void catch_up(Code& code, const Item& keys) const {
    const Operand known = code.read(count_);
    code.serial_for(code.subtract(keys.length(), known), [&](Operand i) {
      const Operand entry = code.add(known, i);
      const Operand long_entry = constant({kHashKind, ~std::uint64_t{1}});
      code.assign(words_, entry, packed_key(code, load_element(code, keys.storage, entry), long_entry));
    });
    code.assign(count_, keys.length());
  }

  Item at(Code& code, Operand entry) const { return Item::scalar(code.read(words_, entry)); }
  static Item sought(Code& code, const Item& key) {
    return Item::scalar(packed_key(code, key, constant({kHashKind, ~std::uint64_t{0}})));
  }

 private:
  Local words_;
  Local count_;
};

/// Each lane's own total for each of a dictionary's first entries, so that with few keys no lane waits its
/// turn.
class LaneTotals {
 public:
  /// For a loop of `length`, before which the dictionary has so many `entries`.
  LaneTotals(Code& code, ir::BuilderType type, Operand entries, Operand length,
             std::optional<PackedKeys> packed)
      : type_(std::move(type)), packed_(packed) {
    const Operands nothing = identities(code, type_);
    const Operand lanes = code.compute(Opcode::active_lanes, ScalarKind::i64, {boolean(true)});
    const Operand affordable = code.binary(BinaryOp::divide, code.multiply(lanes, integer(kStepsForLane)),
                                           integer(std::ssize(nothing) + kStepsForKey));
    const Operand most = code.binary(BinaryOp::min, affordable, integer(kMostEntries));
    const Operand pays = code.both(code.binary(BinaryOp::less_equal, entries, most),
                                   code.less(integer(kShortestLoop), length));
    most_entries_ = code.select(pays, most, integer(0));
    for (const Operand& scalar : nothing) totals_.push_back(code.declare(scalar, kMostEntries));
  }

  Operand can_serve(Code& code, const Item& entries) const {
    return code.binary(BinaryOp::less_equal, entries.length(), most_entries_);
  }

  /// Adds each lane's {key, value} whose key is among `entries`, and clears `is_left` there.
  void add(Code& code, const Item& entries, const Item& pair, const Local& is_left) const {
    const Storage& keys = entries.storage.children[0];
    if (packed_) packed_->catch_up(code, Item::vector(entries.length(), keys));
    const Item sought = packed_ ? PackedKeys::sought(code, pair.fields[0]) : pair.fields[0];
    code.serial_for(entries.length(), [&](Operand entry) {
      const Operand is_own =
          are_equal(code, sought, packed_ ? packed_->at(code, entry) : load_element(code, keys, entry));
      code.branch(code.both(is_own, code.read(is_left)), [&] {
        add_to(code, entry, scalars(pair.fields[1]));
        code.assign(is_left, boolean(false));
      });
    });
  }

  void move_to(Code& code, const Buffer& entries) const {
    code.serial_for(code.binary(BinaryOp::min, entries.length(code), most_entries_), [&](Operand each) {
      const Operands own = read(code, each);
      code.each_lane([&] { entries.combine(code, each, type_, own); });
    });
  }

 private:
  // At its end, each lane's totals go to their entries in turn.
  static constexpr std::int64_t kShortestLoop = 512;
  // Each entry costs a step for each of its totals, and some for its key. Lanes in turn cost about so many
  // each.
  static constexpr std::int64_t kStepsForKey = 2;
  static constexpr std::int64_t kStepsForLane = 6;

  void add_to(Code& code, Operand entry, Operands values) const {
    const ir::Combiner& combiner = type_.combiner;
    if (combiner.custom != nullptr) values = combined(code, type_, read(code, entry), values);
    for (std::size_t i = 0; i < totals_.size(); ++i) {
      combiner.custom != nullptr ? code.assign(totals_[i], entry, values[i])
                                 : code.accumulate(totals_[i], entry, combiner.op, values[i]);
    }
  }

  Operands read(Code& code, Operand entry) const {
    Operands scalars;
    for (const Local& total : totals_) scalars.push_back(code.read(total, entry));
    return scalars;
  }

  ir::BuilderType type_;
  std::optional<PackedKeys> packed_;
  Operand most_entries_;
  std::vector<Local> totals_;
};

class HashedSink : public ClonableSink<HashedSink> {
 public:
  HashedSink(Code& code, const ir::BuilderType& type, std::optional<Operand> bypass_threshold)
      : type_(type),
        entries_(code, type.merged()),
        arena_(code.arena()),
        slots_(code.declare(integer(0))),
        slot_count_(code.declare(integer(0))),
        taken_(code.declare(integer(0))) {
    if (bypass_threshold) gate_.emplace(code, *bypass_threshold);
    if (gate_ && !ir::is_flat(type.key) && holds_only_bytes(type.key)) packed_.emplace(code);
  }

  // Only a block's table, which has a gate, sees enough values to gain from searching in lanes.
  void merge(Code& code, const Item& value) override {
    if (!code.in_lanes() || !gate_) return add_in_turn(code, value, integer(-1));
    const Item entries = entries_.view(code);
    const Local is_left = code.declare(boolean(true));
    const Local known = code.declare(integer(-1));
    const auto look_up = [&] {
      const Operand entry =
          probe(code, table(code), entries.storage.children[0], Key(code, value.fields[0])).entry;
      prefetch_scattered(code, Item::vector(entries.length(), entries.storage.children[1]),
                         [&] { return entry; });
      code.assign(known, entry);
      code.branch(code.all_lanes(code.less(integer(-1), entry)), [&] {
        code.each_lane([&] { entries_.combine(code, entry, type_, scalars(value.fields[1])); });
        code.assign(is_left, boolean(false));
      });
    };
    const Operand lanes = code.compute(Opcode::active_lanes, ScalarKind::i64, {boolean(true)});
    const Operand can_search =
        code.both(code.less(integer(kFewestSearching - 1), lanes), code.less(integer(0), entries.length()));
    code.branch(
        lane_totals_ ? lane_totals_->can_serve(code, entries) : boolean(false),
        [&] { lane_totals_->add(code, entries, value, is_left); },
        [&] { code.branch(code.both(gate_->is_closed(code), can_search), look_up); });
    code.branch(code.read(is_left), [&] { add_in_turn(code, value, code.read(known)); });
  }

  void enter_lanes(Code& code, std::optional<Operand> length) override {
    if (length && gate_ && type_.combiner.is_commutative() && (packed_ || ir::is_flat(type_.key)))
      lane_totals_.emplace(code, type_, entries_.length(code), *length, packed_);
  }

  void leave_lanes(Code& code) override {
    if (lane_totals_) lane_totals_->move_to(code, entries_);
    lane_totals_.reset();
  }

  void prefetch(Code& code, const std::function<Item()>& key) override {
    if (!gate_) return;
    const Item slots = table(code);
    // Hashing a string again costs more than a wait for the last cache.
    constexpr std::int64_t kWordsInLastCache = 1 << 21;
    const Operand pays =
        packed_ ? code.less(integer(kWordsInLastCache), slots.length()) : is_uncached(code, slots);
    code.branch(code.both(gate_->is_closed(code), pays),
                [&] { prefetch_slots(code, slots, Key(code, key()).hash()); });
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
    return Item::vector(words, Storage::packed(kHashKind, code.read(slots_)));
  }

  // `known` is the key's entry, or -1 if that is yet to be found.
  void add_in_turn(Code& code, const Item& pair, Operand known) const {
    const Key key(code, pair.fields[0]);
    code.each_lane([&] {
      const Local entry = code.declare(known);
      code.branch(
          code.less(known, integer(0)), [&] { code.assign(entry, enter(code, key, pair.fields[0])); },
          [&] { gate_->observe(code, key, entries_.length(code), boolean(false)); });
      entries_.combine(code, code.read(entry), type_, scalars(pair.fields[1]));
    });
  }

  // Gives the key's entry, which may be new.
  Operand enter(Code& code, const Key& key, const Item& written) const {
    const Local entry = code.declare(integer(-1));
    code.branch(gate_ ? code.negation(gate_->lets_pass(code, key, entries_.length(code))) : boolean(true),
                [&] { code.assign(entry, find_or_claim(code, key)); });
    code.branch(code.less(code.read(entry), integer(0)), [&] {
      code.assign(entry, entries_.length(code));
      entries_.append(code, Item::structure({written, flat_item(type_.value, identities(code, type_))}));
    });
    return code.read(entry);
  }

  // Gives the key's entry, or -1 once it has claimed a slot for the next one.
  Operand find_or_claim(Code& code, const Key& key) const {
    keep_room(code);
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

  void keep_room(Code& code) const {
    const Operand count = code.read(slot_count_);
    Operand spread = integer(2);
    for (const auto& [below, factor] : kSparseTables)
      spread =
          code.select(gate_ ? code.less(count, integer(below)) : boolean(false), integer(factor), spread);
    const Operand has_room = code.less(code.multiply(code.read(taken_), spread), count);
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
  std::optional<PackedKeys> packed_;
  std::optional<LaneTotals> lane_totals_;
};

}  // namespace

SinkPointer hashed_sink(Code& code, const ir::BuilderType& builder, std::optional<Operand> bypass_threshold) {
  return std::make_shared<HashedSink>(code, builder, bypass_threshold);
}

}  // namespace spotweld::compiler::kernel
