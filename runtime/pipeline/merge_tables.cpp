// Many entries are partitioned by hash, so that each part merges alone and in the cache. Each key keeps the
// position where it was first seen, and a second partition, by that, puts the keys back in order.

#include "runtime/pipeline/merge_tables.h"

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/lowering/partitioned_scatter.h"
#include "ir/core/combiner.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/pipeline/indexing.h"
#include "runtime/pipeline/workload.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

constexpr std::int64_t kMostPartBits = 12;
// Fewer entries than this many parts would hold merge sooner in one task.
constexpr std::int64_t kFewestParts = 8;

/// What moves in an entry's place: {key, value, position}. A key that is not flat stays behind.
class Records {
 public:
  explicit Records(const BuilderType& builder)
      : builder_(builder), entries_(variable("entries", Type::vector(builder.merged()))) {}

  [[nodiscard]] const Expr& entries() const { return entries_; }

  [[nodiscard]] Expr make(const Expr& key, const Expr& value, const Expr& position) const {
    return tuple({is_flat(builder_.key) ? key : tuple({}), value, position});
  }

  [[nodiscard]] Expr key_of(const Expr& record) const {
    return is_flat(builder_.key) ? record[0] : lookup(entries_, record[2])[0];
  }

  /// Merges {key, {value, position}}, and keeps the first position.
  [[nodiscard]] Expr table() const {
    const Expr start = tuple({identity_code(builder_), literal(identity(BinaryOp::min, ScalarKind::i64))});
    const Expr left = variable("left", start.type());
    const Expr right = variable("right", start.type());
    const Expr both = tuple({combine_code(builder_, left[0], right[0]), min(left[1], right[1])});
    return dictmerger(builder_.key, start.type(), Combiner({start, {{left, right}, both}}));
  }

 private:
  const BuilderType& builder_;
  Expr entries_;
};

Expr distinct_records(const Records& records, const Expr& hash_bits) {
  const auto by_hash = [&](const Expr& i, const Expr& entry) {
    // A table places keys by the low bits of their hashes, so the parts go by the high ones.
    const Expr part = hash(entry[0]) >> cast(ScalarKind::u64, integer(64) - hash_bits);
    return tuple({cast(ScalarKind::i64, part), records.make(entry[0], entry[1], i)});
  };
  const Expr parts = ops::partition(records.entries(), by_hash, integer(1) << hash_bits);
  const auto enter = [&](const Expr& table, const Expr&, const Expr& record) {
    return merge(table, tuple({records.key_of(record), tuple({record[1], record[2]})}));
  };
  const auto keep = [&](const Expr& kept, const Expr&, const Expr& entry) {
    return merge(kept, records.make(entry[0], entry[1][0], entry[1][1]));
  };
  return result(for_each(parts, appender(parts.type().element().element()),
                         [&](const Expr& kept, const Expr&, const Expr& part) {
                           return for_each(entries(result(for_each(part, records.table(), enter))), kept,
                                           keep);
                         }));
}

Expr as_first_seen(const Records& records, const Expr& distinct, const Expr& count,
                   const Expr& partition_bits) {
  const auto by_position = [](const Expr&, const Expr& record) { return tuple({record[2], record}); };
  const auto in_order = [&](const Expr& ordered, const Expr& size, const Expr& partition) {
    // Where keys repeat, most are first seen early, and the later partitions are empty.
    const Expr numbers = compiler::scatter_within(if_else(length(partition) > 0, size, integer(0)), partition,
                                                  [](const Expr& i, const Expr&) { return i + 1; });
    return for_each(numbers, ordered, [&](const Expr& b, const Expr&, const Expr& number) {
      const Expr entry = let("record", lookup(partition, cast(ScalarKind::i64, number) - 1)[1],
                             [&](const Expr& record) { return tuple({records.key_of(record), record[1]}); });
      return if_else(number > 0, merge(b, entry), b);
    });
  };
  const Expr ordered = appender(records.entries().type().element());
  return result(
      compiler::for_each_partition(distinct, by_position, count, partition_bits, ordered, in_order));
}

Lambda merging_program(const BuilderType& builder) {
  const Records records(builder);
  const Expr hash_bits = variable("hash_bits", ScalarKind::i64);
  const Expr partition_bits = variable("partition_bits", ScalarKind::i64);
  Names names;
  const Expr count = names("count", length(records.entries()));
  const Expr distinct = names("distinct", distinct_records(records, hash_bits));
  return {{records.entries(), hash_bits, partition_bits},
          names.in(if_else(length(distinct) == count, records.entries(),
                           as_first_seen(records, distinct, count, partition_bits)))};
}

// Partitioning moves each entry twice, and a key that stays behind is then fetched at random. Both ways
// combine a key's values in one order, so the threads may choose.
bool suits_one_task(const Host& host, const BuilderType& builder, const Vector& entries) {
  constexpr std::int64_t kBytesOfEntry = 128;
  const std::int64_t most_entries = host.executor.grain(1 << 20);
  return host.executor.threads() <= (is_flat(builder.key) ? 1 : 6) && entries.length() <= most_entries &&
         entries.length() * kBytesOfEntry + bytes_of(entries) <= host.memory.task_budget();
}

}  // namespace

Value merge_tables(Backend& backend, const BuilderType& builder, const Vector& entries) {
  const std::int64_t partition_bits = backend.partition_bits();
  const std::int64_t parts = entries.length() >> (partition_bits - 1);
  if (parts < kFewestParts || suits_one_task(backend.host(), builder, entries)) {
    const Expr all = variable("entries", Type::vector(builder.merged()));
    const Expr merged = ops::collect(all, dictmerger(builder.key, builder.value, builder.combiner));
    return backend.run_serial_helper({{all}, merged}, std::array{Value(entries)});
  }
  const auto hash_bits =
      std::min<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(parts)) - 1, kMostPartBits);
  const std::array<Value, 3> arguments = {entries, Scalar::of(hash_bits), Scalar::of(partition_bits)};
  return dictionary_of(backend.run_helper(merging_program(builder), arguments).vector(),
                       Vector(Chunk::empty(ScalarKind::u64)));
}

}  // namespace spotweld::runtime
