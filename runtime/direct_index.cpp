#include "runtime/direct_index.h"

#include <array>
#include <utility>

#include "ir/build.h"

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
  const Expr zeros = variable("zeros", Type::vector(ScalarKind::i32));
  const Expr low = variable("low", ScalarKind::i64);
  return {{keys, zeros, low},
          result(for_each(
              keys, vecmerger(zeros, BinaryOp::add), [&](const Expr& b, const Expr& i, const Expr& x) {
                return merge(b, tuple({cast(ScalarKind::i64, x) - low, cast(ScalarKind::i32, i + 1)}));
              }))};
}

}  // namespace

Value with_direct_index(Backend& backend, const Value& dictionary, const Type& type) {
  const Vector& entries = dictionary.fields()[kEntries].vector();
  if (entries.length() == 0 || !std::in_range<std::int32_t>(entries.length())) return dictionary;
  const Value keys = Vector(entries.chunks()[0].children[0]);
  const Value bounds = backend.run_helper(bounds_program(type.key()), std::array{keys});
  const Value& low = bounds.fields()[0];
  const std::uint64_t reach = bounds.fields()[1].scalar().bits - low.scalar().bits;
  if (reach >= kWidestGap * entries.length() + kAlwaysSmall) return dictionary;

  Chunk zeros = Chunk::empty(ScalarKind::i32);
  zeros.column.stride = 0;
  zeros.length = static_cast<std::int64_t>(reach) + 1;
  const Value table =
      backend.run_helper(table_program(type.key()), std::array{keys, Value(Vector(zeros)), low});
  return Value::Fields{entries, Vector(Chunk::empty(ScalarKind::u64)), table, low};
}

}  // namespace spotweld::runtime
