#include "compiler/plan/sample_sort.h"

#include "ir/core/traverse.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// A partition slows once it writes to more places than the cache has lines for.
constexpr std::int64_t kMostBuckets = 1024;
constexpr std::int64_t kSamplesPerBucket = 8;

// A binary search that takes the same steps in every lane.
Expr bucket_of(const Sort& sort, const Expr& splitters, const Expr& position, const Expr& element) {
  const auto halve = [&](const Expr& state) {
    Names names;
    const Expr middle = names("middle", state[0] + state[1]);
    const Expr splitter = names("splitter", lookup(splitters, middle - 1));
    const Expr is_after = if_else(position < splitter[1], order_of(sort, element, splitter[0]) > 0,
                                  order_of(sort, splitter[0], element) <= 0);
    return names.in(tuple({tuple({if_else(is_after, middle, state[0]), state[1] >> 1}), state[1] > 1}));
  };
  return iterate(tuple({integer(0), (length(splitters) + 1) >> 1}), halve)[0];
}

}  // namespace

Expr order_of(const Sort& sort, const Expr& left, const Expr& right) {
  const auto& [parameters, body] = sort.compare;
  Names names;
  const Expr first = names("left", left);
  const Expr second = names("right", right);
  return names.in(refresh(body, {{parameters[0], first}, {parameters[1], second}}));
}

Expr draw_splitters(const Sort& sort, const Expr& bits) {
  Names names;
  const Expr wanted = names("wanted", min(length(sort.vector) >> bits, kMostBuckets));
  const Expr buckets =
      names("buckets",
            iterate(integer(1), [&](const Expr& count) { return tuple({count * 2, count * 4 <= wanted}); }));
  const Expr each = names("each", min(length(sort.vector) / buckets, kSamplesPerBucket));
  const Expr stride = names("stride", length(sort.vector) / (buckets * each));
  // One from each stride, but not at a fixed place in it, which periodic input would defeat.
  const Expr drawn = ops::map(range(buckets * each), [&](const Expr& i) {
    return let("position", i * stride + cast(ScalarKind::i64, hash(i) >> 1) % stride,
               [&](const Expr& position) { return tuple({lookup(sort.vector, position), position}); });
  });
  const Expr sample = names("sample", ir::sort(drawn, [&](const Expr& left, const Expr& right) {
                              return order_of(sort, left[0], right[0]);
                            }));
  return names.in(
      ops::map(range(buckets - 1), [&](const Expr& i) { return lookup(sample, (i + 1) * each); }));
}

Expr sort_in_buckets(const Sort& sort, const Expr& splitters) {
  const Type& element = sort.vector.type().element();
  Names names;
  // A partition reads its input twice, and one search is enough.
  const Expr numbers = names("numbers", ops::map_with_index(sort.vector, [&](const Expr& i, const Expr& x) {
                               return cast(ScalarKind::i16, bucket_of(sort, splitters, i, x));
                             }));
  // It moves only flat values, so any others are fetched by their positions.
  const auto keyed = [&](const Expr& i, const Expr& both) {
    return tuple({cast(ScalarKind::i64, field(both, 0)), is_flat(element) ? field(both, 1) : i});
  };
  const Expr buckets =
      names("buckets", ops::partition(zip({numbers, sort.vector}), keyed, length(splitters) + 1));
  return names.in(
      result(for_each(buckets, appender(element), [&](const Expr& b, const Expr&, const Expr& bucket) {
        const Expr elements = is_flat(element)
                                  ? bucket
                                  : ops::map(bucket, [&](const Expr& i) { return lookup(sort.vector, i); });
        return ops::merge_all(refresh(make(Sort{elements, sort.compare})), b);
      })));
}

}  // namespace spotweld::compiler
