// The sinks of the partition builder: a stable counting sort.

#include "compiler/kernel/lowering/prefetch.h"
#include "compiler/kernel/lowering/sink.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BuilderKind;

constexpr ScalarKind kCount = ScalarKind::i64;

// If fewer lanes than this share the keys of a group's ends and middle, its runs are not worth moving whole.
constexpr std::int64_t kLeastBunched = 4;
// How far beyond a bucket's cursor memory is asked for, in bytes.
constexpr std::int64_t kCursorAhead = 64;

/// Takes the lanes in which `has_key` holds, which may be none, and which all have `key`.
using RunHandler = std::function<void(Operand key, Operand has_key)>;

// In input that is sorted, or sorted within tiles, the lanes have few keys, and those of each move as one. A
// wrong guess at their number would cost more than handling a run of none does.
void by_key(Code& code, Operand key, const RunHandler& handle) {
  const auto one_by_one = [&] { code.each_lane([&] { handle(key, boolean(true)); }); };
  if (!code.in_lanes()) return one_by_one();
  const Operand first = code.compute(Opcode::first_lane, key.kind, {key});
  const auto by_runs = [&] {
    std::vector<std::pair<Operand, Operand>> runs = {{first, code.equal(key, first)}};
    Operand is_in_run = runs[0].second;
    for (const Opcode lane : {Opcode::middle_lane, Opcode::last_lane}) {
      const Operand next = code.compute(lane, key.kind, {key});
      runs.emplace_back(next, code.both(code.equal(key, next), code.negation(is_in_run)));
      is_in_run = code.binary(ir::BinaryOp::bit_or, is_in_run, runs.back().second);
    }
    const Operand is_bunched =
        code.less(integer(kLeastBunched - 1), code.compute(Opcode::active_lanes, kCount, {is_in_run}));
    code.branch(is_bunched, [&] {
      for (const auto& [own, has_key] : runs) handle(own, has_key);
    });
    code.branch(code.negation(code.both(is_bunched, is_in_run)), one_by_one);
  };
  // Shuffled keys skip the search for runs, for which each of their stores would wait.
  const auto mixed = [&] {
    const Operand last = code.compute(Opcode::last_lane, key.kind, {key});
    const Operand is_like_an_end =
        code.binary(ir::BinaryOp::bit_or, code.equal(key, first), code.equal(key, last));
    code.branch(code.less(integer(2), code.compute(Opcode::active_lanes, kCount, {is_like_an_end})), by_runs,
                one_by_one);
  };
  code.branch(code.all_lanes(code.equal(key, first)), [&] { handle(first, boolean(true)); }, mixed);
}

// There are more cursors than the CPU follows streams, so each asks for its own next line.
void prefetch_next_lines(Code& code, const Storage& destination, Operand cursor) {
  for (const Storage& column : columns_of(destination))
    code.prefetch(column.address, code.add(cursor, integer(kCursorAhead / size_of(column.kind))),
                  column.stride);
}

class TallySink : public Sink {
 public:
  explicit TallySink(Buckets buckets) : buckets_(std::move(buckets)) {}

  void merge(Code& code, const Item& value) override {
    const Operand counts = buckets_.numbers.storage.address;
    by_key(code, bucket_of(code, checked_key(code, BuilderKind::partition, value, buckets_.limit)),
           [&](Operand bucket, Operand has_key) {
             const Operand arrived =
                 code.in_lanes() ? code.compute(Opcode::active_lanes, kCount, {has_key}) : integer(1);
             code.store(counts, bucket, code.add(code.load(kCount, counts, bucket), arrived));
           });
  }

  void prefetch(Code& code, const std::function<Item()>& key) override {
    prefetch_scattered(code, buckets_.numbers, [&] { return bucket_of(code, key().operand); });
  }

 private:
  Operand bucket_of(Code& code, Operand key) const {
    return code.binary(ir::BinaryOp::shift_right, key, buckets_.shift);
  }

  Buckets buckets_;
};

class ScatterSink : public Sink {
 public:
  /// `is_cached` says that all of the destination is likely to be in a core's own cache.
  ScatterSink(Item cursors, Buffer destination, bool is_cached)
      : cursors_(std::move(cursors)), destination_(std::move(destination)), is_cached_(is_cached) {}

  void merge(Code& code, const Item& value) override {
    by_key(code, checked_key(code, BuilderKind::partition, value, cursors_.length()),
           [&](Operand key, Operand has_key) {
             const Local cursor = code.declare(code.load(kCount, cursors_.storage.address, key));
             code.branch(has_key, [&] { destination_.place(code, cursor, scalars(value.fields[1]), true); });
             code.store(cursors_.storage.address, key, code.read(cursor));
             if (!is_cached_) prefetch_next_lines(code, destination_.view(code).storage, code.read(cursor));
           });
  }

  void prefetch(Code& code, const std::function<Item()>& key) override {
    prefetch_scattered(code, cursors_, [&] { return key().operand; });
  }

 private:
  Item cursors_;
  Buffer destination_;
  bool is_cached_;
};

class BucketSink : public Sink {
 public:
  BucketSink(Buckets buckets, Storage destination)
      : buckets_(std::move(buckets)), destination_(std::move(destination)) {}

  void merge(Code& code, const Item& value) override {
    const Operand key = checked_key(code, BuilderKind::partition, value, buckets_.limit);
    const Operand bucket = code.binary(ir::BinaryOp::shift_right, key, buckets_.shift);
    const Operand within = code.subtract(key, code.binary(ir::BinaryOp::shift_left, bucket, buckets_.shift));
    const Item pair = Item::structure({Item::scalar(code.cast(ScalarKind::u16, within)), value.fields[1]});
    const Operand cursors = buckets_.numbers.storage.address;
    code.each_lane([&] {
      const Operand cursor = code.load(kCount, cursors, bucket);
      code.store(cursors, bucket, code.add(cursor, integer(1)));
      store_element(code, destination_, cursor, scalars(pair));
      prefetch_next_lines(code, destination_, cursor);
    });
  }

 private:
  Buckets buckets_;
  Storage destination_;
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

  Item result(Code& code) override {
    const Item staged = staging_.result(code);
    return grouped(code, value_, staged, staging_.limit(code));
  }

  void for_each_local(const std::function<void(Local&)>& visit) override { staging_.for_each_local(visit); }

 private:
  Type value_;
  StagingSink staging_;
};

}  // namespace

// Key k is counted at k + 2. Once summed, k + 1 is its cursor, which ends as the offset of the next group.
Item grouped(Code& code, const Type& value, const Item& pairs, Operand groups) {
  const Operand size = code.add(groups, integer(2));
  const Storage offsets = Storage::packed(kCount, allocate(code, size_of(kCount), size));
  const auto replay = [&](Sink&& sink) {
    code.lane_for(pairs.length(), [&](Operand i) {
      Item pair = load_element(code, pairs.storage, i);
      pair.fields[0].operand = code.cast(kCount, pair.fields[0].operand);
      sink.merge(code, pair);
    });
  };
  code.lane_for(size, [&](Operand i) { code.store(offsets.address, i, integer(0)); });
  replay(TallySink({Item::vector(groups, advance(code, offsets, integer(2))), integer(0), groups}));
  const Local total = code.declare(integer(0));
  code.serial_for(size, [&](Operand i) {
    code.accumulate(total, ir::BinaryOp::add, code.load(kCount, offsets.address, i));
    code.store(offsets.address, i, code.read(total));
  });
  const Buffer values(code, value);
  values.reserve(code, pairs.length());
  replay(ScatterSink(Item::vector(groups, advance(code, offsets, integer(1))), values, /*is_cached=*/true));
  return Item::vector(groups, Storage::nested(offsets.address, values.view(code).storage));
}

SinkPointer tally_sink(const Buckets& buckets) { return std::make_shared<TallySink>(buckets); }

SinkPointer bucket_sink(const Buckets& buckets, const Item& destination) {
  return std::make_shared<BucketSink>(buckets, destination.storage);
}

SinkPointer scatter_sink(const Item& cursors, Buffer destination) {
  return std::make_shared<ScatterSink>(cursors, std::move(destination), /*is_cached=*/false);
}

SinkPointer staging_sink(Code& code, const ir::BuilderType& builder, Operand limit) {
  return std::make_shared<StagingSink>(code, builder, limit);
}

SinkPointer partition_sink(Code& code, const ir::BuilderType& builder, Operand groups) {
  return std::make_shared<PartitionSink>(code, builder, groups);
}

}  // namespace spotweld::compiler::kernel
