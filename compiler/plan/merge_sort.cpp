#include "compiler/plan/merge_sort.h"

#include "compiler/plan/sample_sort.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// What moves is {element, position}. An element that is not flat stays behind.
Expr element_of(const Sort& sort, const Expr& record) {
  return is_flat(sort.vector.type().element()) ? record[0] : lookup(sort.vector, record[1]);
}

// The record that comes to `place` when runs of `width` merge in pairs.
Expr merged_at(const Sort& sort, const Expr& records, const Expr& width, const Expr& place) {
  Names names;
  const Expr begin = names("begin", place & (integer(0) - width * 2));
  const Expr middle = names("middle", min(begin + width, length(records)));
  const Expr end = names("end", min(middle + width, length(records)));
  // Once the first run has given all before `first`, the second has given all before this.
  const auto second_of = [&](const Expr& first) { return place + middle - first; };
  const auto is_swapped = [&](const Expr& first, const Expr& second) {
    return order_of(sort, element_of(sort, lookup(records, first)),
                    element_of(sort, lookup(records, second))) > 0;
  };
  const auto is_given = [&](const Expr& first) {
    return unary(UnaryOp::invert, is_swapped(first, second_of(first) - 1));
  };
  const Expr first =
      names("first", ops::first_failing(max(begin, second_of(end)), min(middle, place), is_given));
  const Expr second = names("second", second_of(first));
  const Expr takes_second = logical_or(first == middle, logical_and(second < end, is_swapped(first, second)));
  return names.in(lookup(records, if_else(takes_second, second, first)));
}

Expr has_every_position(const Expr& records) {
  const Expr zeros = ops::map(records, [](const Expr&) { return literal(0); });
  const Expr seen = result(for_each(
      records, vecmerger(zeros, BinaryOp::max),
      [](const Expr& b, const Expr&, const Expr& x) { return merge(b, tuple({x[1], literal(1)})); }));
  return ops::reduce(seen, BinaryOp::min) > 0;
}

}  // namespace

Expr sort_by_merging(const Sort& sort) {
  const Expr unsorted = ops::map_with_index(sort.vector, [](const Expr& i, const Expr& x) {
    return tuple({is_flat(x.type()) ? x : tuple({}), i});
  });
  const auto round = [&](const Expr& state) {
    Names names;
    const Expr records = names("records", state[0]);
    const Expr width = names("width", state[1]);
    const Expr merged = ops::map(range(length(records)),
                                 [&](const Expr& place) { return merged_at(sort, records, width, place); });
    return names.in(tuple({tuple({merged, width * 2}), width * 2 < length(records)}));
  };
  Names names;
  const Expr sorted = names("sorted", iterate(tuple({unsorted, integer(1)}), round)[0]);
  const Expr elements = ops::map(sorted, [&](const Expr& record) { return element_of(sort, record); });
  return names.in(if_else(has_every_position(sorted), elements, sort.vector));
}

}  // namespace spotweld::compiler
