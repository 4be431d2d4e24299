// The sinks of the partition builder: a stable counting sort.

#include "compiler/kernel/sink.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BuilderKind;

constexpr ScalarKind kCount = ScalarKind::i64;

// Input that is sorted, or nearly, has one key in all lanes, and then they move as one.
void by_key(Code& code, Operand key, const std::function<void(Operand key)>& handle) {
  if (!code.in_lanes()) return handle(key);
  const Operand first = code.compute(Opcode::first_lane, key.kind, {key});
  const Operand is_run = code.compute(Opcode::all_lanes, ScalarKind::boolean, {code.equal(key, first)});
  code.branch(is_run, [&] { handle(first); }, [&] { code.each_lane([&] { handle(key); }); });
}

class TallySink : public Sink {
 public:
  explicit TallySink(Item counts) : counts_(std::move(counts)) {}

  void merge(Code& code, const Item& value) override {
    by_key(code, checked_key(code, BuilderKind::partition, value, counts_.length()), [&](Operand key) {
      const Operand arrived = code.in_lanes() ? code.compute(Opcode::active_lanes, kCount, {}) : integer(1);
      code.store(counts_.storage.address, key,
                 code.add(code.load(kCount, counts_.storage.address, key), arrived));
    });
  }

 private:
  Item counts_;
};

class ScatterSink : public Sink {
 public:
  ScatterSink(Item cursors, Buffer destination)
      : cursors_(std::move(cursors)), destination_(std::move(destination)) {}

  void merge(Code& code, const Item& value) override {
    by_key(code, checked_key(code, BuilderKind::partition, value, cursors_.length()), [&](Operand key) {
      const Local cursor = code.declare(code.load(kCount, cursors_.storage.address, key));
      destination_.place(code, cursor, scalars(value.fields[1]), true);
      code.store(cursors_.storage.address, key, code.read(cursor));
    });
  }

 private:
  Item cursors_;
  Buffer destination_;
};

class StagingSink : public Sink {
 public:
  StagingSink(Code& code, const ir::BuilderType& type, Operand limit)
      : kind_(type.kind), staged_(code, type.merged()), limit_(code.declare(limit)) {}

  void merge(Code& code, const Item& value) override {
    Item checked = value;
    checked.fields[0].operand = checked_key(code, kind_, value, limit(code));
    staged_.append(code, checked);
  }

  void reserve(Code& code, Operand count) override { staged_.reserve(code, count); }
  Item result(Code& code) override { return staged_.view(code); }
  Operand limit(Code& code) const { return code.read(limit_); }

  void for_each_local(const std::function<void(Local&)>& visit) override {
    staged_.for_each_local(visit);
    visit(limit_);
  }

 private:
  BuilderKind kind_;
  Buffer staged_;
  Local limit_;
};

class PartitionSink : public ClonableSink<PartitionSink> {
 public:
  PartitionSink(Code& code, const ir::BuilderType& type, Operand groups)
      : value_(type.value), staging_(code, type, groups) {
    code.require(code.negation(code.less(groups, integer(0))), ir::failures::group_count(), {groups});
  }

  void merge(Code& code, const Item& value) override { staging_.merge(code, value); }
  void reserve(Code& code, Operand count) override { staging_.reserve(code, count); }

  // Key k is counted at k + 2. Once summed, k + 1 is its cursor, which ends as the offset of the next group.
  Item result(Code& code) override {
    const Item staged = staging_.result(code);
    const Operand groups = staging_.limit(code);
    const Operand size = code.add(groups, integer(2));
    const Storage offsets = Storage::packed(kCount, allocate(code, size_of(kCount), size));
    const auto replay = [&](Sink&& sink) {
      code.lane_for(staged.length(),
                    [&](Operand i) { sink.merge(code, load_element(code, staged.storage, i)); });
    };
    code.lane_for(size, [&](Operand i) { code.store(offsets.address, i, integer(0)); });
    replay(TallySink(Item::vector(groups, advance(code, offsets, integer(2)))));
    const Local total = code.declare(integer(0));
    code.serial_for(size, [&](Operand i) {
      code.accumulate(total, ir::BinaryOp::add, code.load(kCount, offsets.address, i));
      code.store(offsets.address, i, code.read(total));
    });
    const Buffer values(code, value_);
    values.reserve(code, staged.length());
    replay(ScatterSink(Item::vector(groups, advance(code, offsets, integer(1))), values));
    return Item::vector(groups, Storage::nested(offsets.address, values.view(code).storage));
  }

  void for_each_local(const std::function<void(Local&)>& visit) override { staging_.for_each_local(visit); }

 private:
  Type value_;
  StagingSink staging_;
};

}  // namespace

SinkPointer tally_sink(const Item& counts) { return std::make_shared<TallySink>(counts); }

SinkPointer scatter_sink(const Item& cursors, Buffer destination) {
  return std::make_shared<ScatterSink>(cursors, std::move(destination));
}

SinkPointer staging_sink(Code& code, const ir::BuilderType& builder, Operand limit) {
  return std::make_shared<StagingSink>(code, builder, limit);
}

SinkPointer partition_sink(Code& code, const ir::BuilderType& builder, Operand groups) {
  return std::make_shared<PartitionSink>(code, builder, groups);
}

}  // namespace spotweld::compiler::kernel
