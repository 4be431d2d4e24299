#include "compiler/analysis/requirements.h"

#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {

using namespace ir;

Expr input_length(const Expr& input) {
  const auto* range = input.as<Range>();
  if (range == nullptr) return length(input);
  const auto& [start, end, stride] = *range;
  if (literal_value(start) == Scalar{} && literal_value(stride) == Scalar::of(std::int64_t{1}))
    return max(end, 0);

  // The distance between two i64 always fits a u64.
  const auto steps = [](const Expr& low, const Expr& high, const Expr& step) {
    const Expr distance = cast(ScalarKind::u64, high - low);
    return if_else(low < high, cast(ScalarKind::i64, (distance - 1) / cast(ScalarKind::u64, step) + 1),
                   integer(0));
  };
  const Expr downward = if_else(stride == 0, integer(-1), steps(end, start, integer(0) - stride));
  return let("count", if_else(stride > 0, steps(start, end, stride), downward), [&](const Expr& count) {
    return check(count >= 0, count, failures::range(), {range->start, range->end, range->stride});
  });
}

Expr common_length(const Exprs& inputs) {
  Exprs lengths;
  for (const Expr& input : inputs) lengths.push_back(input_length(input));
  return common_value(lengths);
}

Expr common_value(const Exprs& lengths) {
  if (lengths.size() == 1) return lengths[0];
  const Expr first = variable("length", ScalarKind::i64);
  std::vector<Binding> bindings = {{first, lengths[0]}};
  for (std::size_t i = 1; i < lengths.size(); ++i) {
    const Expr other = variable("length", ScalarKind::i64);
    bindings.push_back({other, lengths[i]});
    bindings.push_back(
        {clone_variable(other), check(first == other, first, failures::zip(), {first, other})});
  }
  return let(std::move(bindings), first);
}

Expr check_offsets(const Expr& offsets, const Expr& values) {
  const Expr nothing = tuple({});
  const Expr present = check(length(offsets) > 0, offsets, failures::no_offsets());
  // Named outside the loop, which would otherwise take the values to wherever it runs.
  Names names;
  const Expr count = names("count", length(values));
  return names.in(result(for_each(
      present, merger(nothing.type(), BinaryOp::add), [&](const Expr& b, const Expr& i, const Expr& x) {
        const Expr offset = cast(ScalarKind::i64, x);
        const Expr before = if_else(i > 0, cast(ScalarKind::i64, lookup(offsets, i - 1)), integer(0));
        return let("previous", before, [&](const Expr& previous) {
          const Expr holds = (offset >= previous) & (offset <= count);
          return merge(b, check(holds, nothing, failures::offsets(), {offset, previous, count}));
        });
      })));
}

}  // namespace spotweld::compiler
