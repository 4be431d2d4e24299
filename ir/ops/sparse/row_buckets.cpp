#include "ir/ops/sparse/row_buckets.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "ir/data/value.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

// Each bucket writes to a page for each column, and the TLB must hold them all.
constexpr std::int64_t kMostRowBuckets = 256;
constexpr std::int64_t kRowsInLowHalf = std::int64_t{1} << 16;

}  // namespace

RowBuckets::RowBuckets(const Axis& rows)
    : rows_(rows.count()),
      shift_(std::bit_width(static_cast<std::uint64_t>((rows_ - 1) / kMostRowBuckets))),
      has_halves_(!rows.narrowed(integer(0)).type().is_scalar()) {}

std::int64_t RowBuckets::first_row(std::int64_t bucket) const { return std::min(bucket << shift_, rows_); }

std::int64_t RowBuckets::most_at_once() const { return has_halves_ ? kRowsInLowHalf >> shift_ : count(); }

UnaryFunction RowBuckets::bucket_function() const {
  return [shift = number_input(shift_)](const Expr& entry) {
    const Expr position = widened(entry[0]);
    const ScalarKind kind = position.type() == ScalarKind::i64 ? ScalarKind::i64 : ScalarKind::i32;
    return cast(kind, position) >> cast(kind, shift);
  };
}

Expr RowBuckets::are_in_order(const Expr& staged) const {
  const UnaryFunction bucket_of = bucket_function();
  const Expr pairs = max(length(staged) - 1, 0);
  const Expr neighbours =
      zip({slice(staged, integer(0), pairs), slice(staged, length(staged) - pairs, pairs)});
  const auto falls = [&](const Expr& two) { return bucket_of(field(two, 0)) - bucket_of(field(two, 1)); };
  return reduce(map(neighbours, falls), BinaryOp::max) <= 0;
}

Expr RowBuckets::starts(const Expr& staged) const {
  const UnaryFunction bucket_of = bucket_function();
  return map(range(number_input(count() + 1)), [&](const Expr& bucket) {
    return first_failing(integer(0), length(staged), [&](const Expr& i) {
      return cast(ScalarKind::i64, bucket_of(lookup(staged, i))) < bucket;
    });
  });
}

Chunk RowBuckets::bucketed(Chunk staged) const {
  if (has_halves_) staged.children[0] = Chunk(staged.children[0].children[0]);
  return staged;
}

Type RowBuckets::bucketed_type(const Type& staged) const {
  std::vector<Type> fields = staged.fields();
  if (has_halves_) fields[0] = ScalarKind::u16;
  return Type::structure(std::move(fields));
}

Expr RowBuckets::partition(const Expr& staged) const {
  const UnaryFunction bucket_of = bucket_function();
  const Expr keyed = map(staged, [&](const Expr& entry) {
    return tuple({cast(ScalarKind::i64, bucket_of(entry)),
                  tuple({has_halves_ ? entry[0][0] : entry[0], entry[1], entry[2]})});
  });
  return collect(keyed, partitioner(bucketed_type(staged.type().element()), number_input(count())));
}

Expr RowBuckets::scatter(const Expr& entries, std::int64_t first, std::int64_t end,
                         const MatrixShape& shape) const {
  // Low halves wrap around, and so does their difference.
  const Expr origin = cast(entries.type().element().fields()[0].scalar(), number_input(first_row(first)));
  const Expr positions = map(
      entries, [&](const Expr& entry) { return tuple({entry[0] - origin, widened(entry[1]), entry[2]}); });
  return scatter_csr(positions,
                     {number_input(first_row(end) - first_row(first)), shape.columns, shape.index_kind});
}

}  // namespace spotweld::ir::ops
