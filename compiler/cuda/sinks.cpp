#include "compiler/cuda/sinks.h"

#include "compiler/cuda/abi.h"

namespace spotweld::compiler::cuda {
namespace {

using namespace kernel;
using ir::BuilderType;

/// Hands each value to a function, whose effect does not depend on their order.
class UnorderedSink : public Sink {
 public:
  using Take = std::function<void(Code&, const Item&)>;
  explicit UnorderedSink(Take take) : take_(std::move(take)) {}

  void merge(Code& code, const Item& value) override { take_(code, value); }
  [[nodiscard]] bool is_ordered() const override { return false; }

 private:
  Take take_;
};

/// Checks each pair's key, and passes the pair on with that as a `kind`.
class KeyedSink : public Sink {
 public:
  KeyedSink(SinkPointer target, ir::BuilderKind builder, Operand limit, ScalarKind kind)
      : target_(std::move(target)), builder_(builder), limit_(limit), kind_(kind) {}

  void merge(Code& code, const Item& value) override {
    Item checked = value;
    checked.fields[0].operand = code.cast(kind_, checked_key(code, builder_, value, limit_));
    target_->merge(code, checked);
  }

  [[nodiscard]] bool is_ordered() const override { return target_->is_ordered(); }

 private:
  SinkPointer target_;
  ir::BuilderKind builder_;
  Operand limit_;
  ScalarKind kind_;
};

Operands load_scalars(Code& code, const Storage& storage, Operand index) {
  return scalars(load_element(code, storage, index));
}

// Each task adds up those before it in its block, in order, and the last adds its own for the block's total.
void share_total(const Station& station, const BuilderType& total, const Item& given, const Operands& own,
                 bool keeps_prefix) {
  Code& code = station.code;
  const Team& team = station.team;
  const Storage members = team.shared(total.value, kTasksPerBlock);
  store_element(code, members, team.member(), own);
  team.barrier();
  const SinkPointer sum = make_sink(code, total, {});
  code.serial_for(team.member(), [&](Operand i) { sum->merge(code, load_element(code, members, i)); });
  const Operands before = scalars(sum->result(code));
  if (keeps_prefix) store_element(code, given.fields[kTaskTotals].storage, team.task(), before);
  code.branch(code.equal(team.member(), integer(kTasksPerBlock - 1)), [&] {
    store_element(code, given.fields[kBlockTotals].storage, code.add(team.block(), integer(1)),
                  combined(code, total, before, own));
  });
}

Operands total_before(const Station& station, const BuilderType& total, const Item& given) {
  const Operands blocks =
      load_scalars(station.code, given.fields[kBlockTotals].storage, station.team.block());
  return combined(station.code, total, blocks,
                  load_scalars(station.code, given.fields[kTaskTotals].storage, station.team.task()));
}

Outlet totalling(const Station& station, const Route& route, const BuilderType& total, const Item& given) {
  Code& code = station.code;
  if (route.method != Method::append) {
    const SinkPointer sink = make_sink(code, total, {});
    return {sink, [&, sink] {
              share_total(station, total, given, scalars(sink->result(code)), route.counts_first());
            }};
  }
  const Buffer counter = Buffer::counting(code, route.element);
  return {append_sink(counter), [&, counter] {
            Operands lengths;
            for (const Local& length : counter.lengths()) lengths.push_back(code.read(length));
            share_total(station, total, given, lengths, true);
          }};
}

SinkPointer atomic_sink(ir::BinaryOp op, const Storage& totals,
                        const std::function<Operand(Operand)>& place_of = std::identity()) {
  return std::make_shared<UnorderedSink>([=](Code& code, const Item& pair) {
    const Operand place = place_of(pair.fields[0].operand);
    const Operands values = scalars(pair.fields[1]);
    for (auto x = values.begin(); const Storage& column : columns_of(totals))
      combine_atomically(code, column, place, op, *x++);
  });
}

Outlet through_shared_memory(const Station& station, const BuilderType& builder, const Route& route,
                             const Item& given) {
  Code& code = station.code;
  const Team& team = station.team;
  const Operand keys = given.fields[kNumber].operand;
  const Storage memory = team.shared(builder.value, route.shared_capacity);
  // With few keys, each has several places, so that a warp's lanes do not fight over them.
  Operand places = integer(1);
  for (const std::int64_t more : {4, int{kLanes}})
    places = code.select(code.less(integer(route.shared_capacity / more), keys), places, integer(more));
  const Operands blank = identities(code, builder);
  team.for_each(code.multiply(keys, places), [&](Operand i) { store_element(code, memory, i, blank); });
  team.barrier();
  const auto place_of = [&, places](Operand key) {
    const Operand turn = code.both(station.row(), code.subtract(places, integer(1)));
    return code.add(code.multiply(key, places), turn);
  };
  const auto fold = [&, keys, memory, places, blank] {
    team.barrier();
    team.for_each(keys, [&](Operand key) {
      const SinkPointer sum = make_sink(code, {ir::BuilderKind::reduce, builder.value, builder.combiner}, {});
      const Operand first = code.multiply(key, places);
      code.serial_for(places,
                      [&](Operand i) { sum->merge(code, load_element(code, memory, code.add(first, i))); });
      const Operands totals = scalars(sum->result(code));
      const std::vector<Storage> columns = columns_of(given.fields[kVector].storage);
      for (std::size_t j = 0; j < totals.size(); ++j) {
        code.branch(code.negation(code.equal(totals[j], blank[j])),
                    [&] { combine_atomically(code, columns[j], key, builder.combiner.op, totals[j]); });
      }
    });
  };
  return {atomic_sink(builder.combiner.op, memory, place_of), fold};
}

SinkPointer writing(const Station& station, const BuilderType& builder, const Route& route, const Item& given,
                    bool merges_once) {
  Code& code = station.code;
  const Item& result = given.fields[kVector];
  if (route.method == Method::store && merges_once) {
    return std::make_shared<UnorderedSink>([&](Code&, const Item& value) {
      store_element(code, result.storage, station.row(), scalars(value));
    });
  }
  const Buffer buffer(code, route.element, result);
  const Operands before = route.total ? total_before(station, *route.total, given) : Operands();
  const Operands starts = route.method == Method::append
                              ? before
                              : Operands{code.multiply(station.first_row, given.fields[kNumber].operand)};
  for (auto start = starts.begin(); const Local& length : buffer.lengths()) code.assign(length, *start++);
  return route.method == Method::scan ? scan_sink(code, builder, buffer, before) : append_sink(buffer);
}

}  // namespace

bool makes_total(const Route& route, Sweep sweep) {
  return sweep == Sweep::count ? route.counts_first()
                               : sweep == Sweep::build && route.method == Method::reduce;
}

Outlet open_outlet(const Station& station, const Target& target, const Route& route, Sweep sweep,
                   const Item& given, bool merges_once) {
  const BuilderType& builder = target.builder;
  const Operand number = given.fields[kNumber].operand;
  if (route.total && makes_total(route, sweep)) return totalling(station, route, *route.total, given);
  if (sweep != Sweep::build) {
    const bool checks = sweep == Sweep::diagnose && has_key_limit(target);
    return {checking_sink(builder, checks ? std::optional(number) : std::nullopt)};
  }
  const bool is_atomic = route.method == Method::atomic || route.method == Method::shared;
  Outlet outlet = route.method == Method::shared ? through_shared_memory(station, builder, route, given)
                  : is_atomic ? Outlet{atomic_sink(builder.combiner.op, given.fields[kVector].storage)}
                              : Outlet{writing(station, builder, route, given, merges_once)};
  if (has_key_limit(target)) {
    const ScalarKind key = is_atomic ? ScalarKind::i64 : route.element.fields()[0].scalar();
    outlet.sink = std::make_shared<KeyedSink>(outlet.sink, builder.kind, number, key);
  }
  return outlet;
}

}  // namespace spotweld::compiler::cuda
