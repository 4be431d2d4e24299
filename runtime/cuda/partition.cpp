#include "runtime/cuda/partition.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "compiler/cuda/radix.h"
#include "ir/core/combiner.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::runtime::cuda {
namespace {

using namespace ir;
using namespace compiler::cuda;

// Each block has a count of every digit, and these are scanned between the two kernels of a pass.
constexpr std::int64_t kMostRadixBlocks = 2048;

bool is_sorted(DeviceBackend& device, const Chunk& keys) {
  const Expr all = variable("keys", Type::vector(keys.column.kind));
  const Expr before = variable("before", all.type());
  const Expr falls =
      ops::count_if(zip({before, all}), [](const Expr& two) { return field(two, 1) < field(two, 0); });
  const std::array<Value, 2> neighbours = {Vector(keys.slice(0, keys.length - 1)),
                                           Vector(keys.slice(1, keys.length - 1))};
  return device.run_helper({{before, all}, falls}, neighbours).integer() == 0;
}

Chunk sort_by_digit(DeviceBackend& device, const Chunk& pairs, const Type& pair, std::int64_t shift,
                    std::int64_t bits) {
  const std::int64_t tile = radix_tile(pair);
  const std::int64_t run =
      runs_of(device.host().executor.grain(kMostRadixBlocks), runs_of(tile, pairs.length)) * tile;
  const std::int64_t blocks = runs_of(run, pairs.length);
  const auto launch = [&](const GpuKernel& kernel, const Chunk& source,
                          std::initializer_list<const Chunk*> others) {
    Launch pass{&kernel, {}, blocks, kThreadsPerBlock};
    pass.arguments.add(source, 0, source.length);
    for (const std::int64_t number : {shift, (std::int64_t{1} << bits) - 1, run})
      pass.arguments.add(Scalar::of(number));
    for (const Chunk* other : others) pass.arguments.add(*other, 0, other->length);
    static_cast<void>(device.launcher().run({&pass, 1}));
  };

  const Type key = Type::structure({pair.fields()[0]});
  const Chunk counts = device.memory().allocate(ScalarKind::i64, kDigits * blocks);
  launch(device.launcher().named("count " + key.to_string(), [&] { return lower_radix_count(key); }),
         {Form::structs, pairs.length, {}, {pairs.children[0]}}, {&counts});
  const Expr all = variable("counts", Type::vector(ScalarKind::i64));
  const Value running =
      device.run_helper({{all}, ops::scan(all, BinaryOp::add)}, std::array{Value(Vector(counts))});
  Chunk sorted = device.memory().allocate(pair, pairs.length);
  launch(device.launcher().named("scatter " + pair.to_string(), [&] { return lower_radix_scatter(pair); }),
         pairs, {running.vector().chunks().data(), &sorted});
  return sorted;
}

// Each group finds its start among the sorted keys by a binary search.
Column offsets_of(DeviceBackend& device, const Chunk& keys, std::int64_t groups) {
  const ScalarKind kind = std::in_range<std::int32_t>(keys.length) ? ScalarKind::i32 : ScalarKind::i64;
  const Expr all = variable("keys", Type::vector(keys.column.kind));
  const Expr count = variable("count", ScalarKind::i64);
  const Expr starts = ops::map(range(count), [&](const Expr& group) {
    const auto is_below = [&](const Expr& i) { return cast(ScalarKind::i64, lookup(all, i)) < group; };
    return cast(kind, ops::first_failing(integer(0), length(all), is_below));
  });
  const std::array<Value, 2> arguments = {Vector(keys), Scalar::of(element_count(groups, 1) + 1)};
  return device.run_helper({{all, count}, starts}, arguments).vector().chunks()[0].column;
}

Chunk sort_by_key(DeviceBackend& device, Vector& pairs, const Type& pair, std::int64_t keys) {
  Chunk sorted = std::exchange(pairs, Vector(Chunk::empty(pair))).chunks()[0];
  if (keys <= 1 || sorted.length <= 1 || is_sorted(device, sorted.children[0])) return sorted;
  const auto key_bits = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(keys - 1)));
  // The fewer digits a pass has, the longer are the runs in which it writes.
  const std::int64_t bits = runs_of(runs_of(kDigitBits, key_bits), key_bits);
  for (std::int64_t shift = 0; shift < key_bits; shift += bits)
    sorted = sort_by_digit(device, sorted, pair, shift, bits);
  return sorted;
}

// A scan that starts again at each key shares out the work evenly, however many values one key has.
Lambda segmented_scan_program(const BuilderType& builder, const Type& pair) {
  const Expr left = variable("left", pair);
  const Expr right = variable("right", pair);
  const Expr both = if_else(left[0] == right[0], tuple({right[0], combine_code(builder, left[1], right[1])}),
                            if_else(right[0] < 0, left, right));
  const Combiner by_key(
      {tuple({constant(pair.fields()[0], -1), identity_code(builder)}), {{left, right}, both}});

  const Expr sorted = variable("sorted", Type::vector(pair));
  const Expr initial = variable("initial", builder.result());
  Names names;
  const Expr totals = names("totals", ops::collect(sorted, scanner(pair, by_key)));
  const auto key_at = [&](const Expr& i) { return cast(ScalarKind::i64, lookup(totals, i)[0]); };
  const Expr merged = ops::map_with_index(initial, [&](const Expr& key, const Expr& first) {
    const Expr end =
        ops::first_failing(integer(0), length(totals), [&](const Expr& i) { return key_at(i) <= key; });
    return let("last", end - 1, [&](const Expr& last) {
      const auto add = [&](const Expr& total) { return combine_code(builder, first, total); };
      return if_else(logical_and(last >= 0, key_at(last) == key), let("total", lookup(totals, last)[1], add),
                     first);
    });
  });
  return {{sorted, initial}, names.in(merged)};
}

}  // namespace

Vector partition(DeviceBackend& device, Vector pairs, const Type& pair, std::int64_t groups) {
  const Chunk sorted = sort_by_key(device, pairs, pair, groups);
  return Vector(
      Chunk{Form::vectors, groups, offsets_of(device, sorted.children[0], groups), {sorted.children[1]}});
}

Value merge_in_order(DeviceBackend& device, Vector pairs, const Type& pair, const BuilderType& builder,
                     const Vector& initial) {
  const Vector sorted(sort_by_key(device, pairs, pair, initial.length()));
  return device.run_helper(segmented_scan_program(builder, pair), std::array<Value, 2>{sorted, initial});
}

}  // namespace spotweld::runtime::cuda
