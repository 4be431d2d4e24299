// A table of first rows makes all the pairs a dictionary, whose `find` gives the row at which a key was first
// seen. The rows that find themselves hold the distinct keys in order. The values then merge by the keys'
// numbers.

#include "runtime/cuda/dictionaries.h"

#include <array>
#include <bit>

#include "compiler/cuda/table.h"
#include "ir/core/combiner.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::runtime::cuda {
namespace {

using namespace ir;

// The number of keys is unknown, so tables that the cache holds are tried first. A long search ends the try.
constexpr std::int64_t kFirstSlots = 1 << 15;
constexpr std::int64_t kGrowth = 32;
constexpr std::int64_t kProbeLimit = 32;

constexpr std::int64_t kGrain = 256;
constexpr std::int64_t kMostTasks = 1 << 16;

std::int64_t slots_for(const Vector& keys) {
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(2 * keys.length()));
}

Vector blank_table(DeviceBackend& device, std::int64_t slots) {
  return Vector(device.memory().allocate(ScalarKind::u64, 2 * slots));
}

// Gives whether every key has found a slot.
bool fill_table(DeviceBackend& device, const Vector& table, const Vector& keys, const Type& key,
                std::int64_t probe_limit) {
  const Chunk& slots = table.chunks()[0];
  const Grid grid(keys.length(), device.host().executor.grain(kGrain), kMostTasks);
  Launch launch{nullptr, {}, grid.blocks, compiler::cuda::kThreadsPerBlock};
  launch.arguments.add(keys, Type::vector(key));
  const std::string layout = launch.arguments.layout;
  launch.kernel = &device.launcher().named("table " + key.to_string() + layout,
                                           [&] { return compiler::cuda::lower_table(key, layout); });
  launch.arguments.add(Scalar::of(grid.share));
  launch.arguments.add(Scalar::of(probe_limit));
  launch.arguments.add(slots, 0, slots.length);
  const auto clear = [&](Stream& stream) {
    stream.fill(writable<std::byte>(slots.column), 0, slots.length * sizeof(std::uint64_t));
  };
  return !device.launcher().run({&launch, 1}, clear).failure();
}

Vector table_of_first_rows(DeviceBackend& device, const Vector& keys, const Type& key) {
  for (std::int64_t slots = device.host().executor.grain(kFirstSlots); slots < slots_for(keys);
       slots *= kGrowth) {
    Vector table = blank_table(device, slots);
    if (fill_table(device, table, keys, key, kProbeLimit)) return table;
  }
  return table_of_distinct(device, keys, key);
}

Value indexed_by(const Vector& entries, const Vector& slots) {
  return Value::Fields{entries, slots, Vector(Chunk::empty(ScalarKind::i32)), Scalar{}};
}

Value as_set(const Vector& keys, const Vector& slots) {
  return indexed_by(zip(std::array{keys, Vector(Chunk{Form::structs, keys.length()})}), slots);
}

Lambda distinct_program(const Type& key) {
  const Expr rows = variable("rows", Type::dictionary(key, Type::structure({})));
  return {{rows},
          result(for_each(entries(rows), appender(key), [&](const Expr& b, const Expr& i, const Expr& entry) {
            return if_else(find(rows, entry[0]) == i, merge(b, entry[0]), b);
          }))};
}

Lambda merging_program(const BuilderType& builder) {
  const Expr numbers = variable("numbers", Type::dictionary(builder.key, Type::structure({})));
  const Expr pairs = variable("pairs", Type::vector(builder.merged()));
  const Expr blank =
      ops::map(range(length(entries(numbers))), [&](const Expr&) { return identity_code(builder); });
  return {{numbers, pairs},
          result(for_each(pairs, vecmerger(blank, builder.combiner),
                          [&](const Expr& b, const Expr&, const Expr& pair) {
                            return merge(b, tuple({find(numbers, pair[0]), pair[1]}));
                          }))};
}

}  // namespace

Vector table_of_distinct(DeviceBackend& device, const Vector& keys, const Type& key) {
  Vector table = blank_table(device, slots_for(keys));
  fill_table(device, table, keys, key, slots_for(keys));
  return table;
}

Value make_dictionary(DeviceBackend& device, const BuilderType& builder, const Vector& pairs) {
  if (pairs.length() == 0) return indexed_by(pairs, Vector(Chunk::empty(ScalarKind::u64)));
  const Vector all = field_of(pairs, 0);
  Vector table = table_of_first_rows(device, all, builder.key);
  const Vector keys =
      device.run_helper(distinct_program(builder.key), std::array{as_set(all, table)}).vector();
  if (keys.length() < all.length() || table.length() < 2 * slots_for(keys))
    table = table_of_distinct(device, device.join(keys, Type::vector(builder.key)).vector(), builder.key);
  const Vector values =
      leaves(builder.value).empty()
          ? field_of(pairs, 1).slice(0, keys.length())
          : device.run_helper(merging_program(builder), std::array{as_set(keys, table), Value(pairs)})
                .vector();
  return indexed_by(zip(std::array{keys, values}), table);
}

}  // namespace spotweld::runtime::cuda
