#include "runtime/pipeline/indexing.h"

#include <array>
#include <optional>
#include <utility>

#include "compiler/lowering/partitioned_scatter.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

// A hash table takes 32 bytes a key or more, and a direct table 4 for each integer in the range. Any table
// that fits a core's own cache is worth having.
constexpr std::uint64_t kWidestGap = 8;
constexpr std::uint64_t kAlwaysSmall = 16384;

Lambda bounds_program(const Type& key) {
  const Expr keys = variable("keys", Type::vector(key));
  const Expr extremes =
      tuple({merger(ScalarKind::i64, BinaryOp::min), merger(ScalarKind::i64, BinaryOp::max)});
  return {{keys}, result(for_each(keys, extremes, [](const Expr& b, const Expr&, const Expr& x) {
            return tuple({merge(b[0], cast(ScalarKind::i64, x)), merge(b[1], cast(ScalarKind::i64, x))});
          }))};
}

Lambda table_program(const Type& key) {
  const Expr keys = variable("keys", Type::vector(key));
  const Expr low = variable("low", ScalarKind::i64);
  const Expr size = variable("size", ScalarKind::i64);
  const auto entry = [&](const Expr& i, const Expr& x) {
    return tuple({cast(ScalarKind::i64, x) - low, cast(ScalarKind::i32, i + 1)});
  };
  const auto number = [](const Expr&, const Expr& value) { return value; };
  return {{keys, low, size}, compiler::scatter_within(size, ops::map_with_index(keys, entry), number)};
}

}  // namespace

Vector Backend::direct_table(const Vector& keys, const Type& key, KeyRange range) {
  return run_helper(table_program(key),
                    std::array<Value, 3>{keys, Scalar::of(range.low), Scalar::of(range.size)})
      .vector();
}

std::optional<KeyRange> narrow_range(Backend& backend, const Vector& keys, const Type& key) {
  if (!key.is_scalar() || !is_integer(key.scalar()) || !std::in_range<std::int32_t>(keys.length()))
    return std::nullopt;
  const Value bounds = backend.run_helper(bounds_program(key), std::array{Value(keys)});
  const Value& low = bounds.fields()[0];
  const std::uint64_t reach = bounds.fields()[1].scalar().bits - low.scalar().bits;
  if (reach >= kWidestGap * keys.length() + kAlwaysSmall) return std::nullopt;
  return KeyRange{low.integer(), static_cast<std::int64_t>(reach) + 1};
}

Value dictionary_of(const Vector& entries, const Vector& table, std::optional<KeyRange> range) {
  if (range)
    return Value::Fields{entries, Vector(Chunk::empty(ScalarKind::u64)), table, Scalar::of(range->low)};
  return Value::Fields{entries, table, Vector(Chunk::empty(ScalarKind::i32)), Scalar{}};
}

Value with_index(Backend& backend, const Value& dictionary, const Type& type) {
  const Value::Fields& parts = dictionary.fields();
  const Vector& entries = parts[kEntries].vector();
  if (entries.length() == 0 || parts[kDirect].vector().length() > 0) return dictionary;
  const Vector keys = field_of(entries, 0);
  if (const std::optional<KeyRange> range = narrow_range(backend, keys, type.key()))
    return dictionary_of(entries, backend.direct_table(keys, type.key(), *range), range);
  if (parts[kSlots].vector().length() > 0) return dictionary;
  return dictionary_of(entries, backend.hash_table(keys, type.key()));
}

}  // namespace spotweld::runtime
