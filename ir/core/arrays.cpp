#include "ir/core/arrays.h"

#include <algorithm>
#include <array>
#include <utility>

namespace spotweld::ir {

bool is_short(const Expr& extent) {
  const std::optional<Scalar> known = literal_value(extent);
  return known && known->as<std::int64_t>() <= kLongestShortAxis;
}

Expr tabulate(Exprs extents, const std::function<Expr(const Exprs&)>& element) {
  static constexpr std::array kNames = {"i", "j", "k", "l"};
  Exprs indices;
  indices.reserve(extents.size());
  while (indices.size() < extents.size())
    indices.push_back(variable(kNames.at(indices.size() % kNames.size()), ScalarKind::i64));
  Expr body = element(indices);
  return make(Tabulate{std::move(extents), {std::move(indices), std::move(body)}});
}

Expr unchecked_index(Expr vector, Exprs extents, Exprs indices) {
  return make(Index{std::move(vector), std::move(extents), std::move(indices), true});
}

Expr element_count(std::span<const Expr> extents) {
  if (extents.size() == 1) return max(extents[0], 0);
  Expr count = cast(ScalarKind::f64, max(extents[0], 0));
  for (const Expr& extent : extents.subspan(1)) count = count * cast(ScalarKind::f64, max(extent, 0));
  return cast(ScalarKind::i64, count);
}

Expr ravel(std::span<const Expr> extents, std::span<const Expr> indices) {
  Expr position = indices[0];
  for (std::size_t axis = 1; axis < extents.size(); ++axis)
    position = position * extents[axis] + indices[axis];
  return position;
}

Exprs unravel(std::span<const Expr> extents, const Expr& position) {
  Exprs indices(extents.size(), position);
  for (std::size_t axis = extents.size() - 1; axis > 0; --axis) {
    const Expr divisor = max(extents[axis], 1);
    indices[axis - 1] = indices[axis] / divisor;
    indices[axis] = indices[axis] % divisor;
  }
  return indices;
}

Expr expanded(const MatMul& product) {
  Names names;
  const Expr left = names("left", product.left);
  const Expr right = names("right", product.right);
  Exprs extents;
  Exprs strides;
  for (const Expr& extent : product.extents) extents.push_back(names("extent", extent));
  for (const Expr& stride : product.strides) strides.push_back(names("stride", stride));
  return names.in(tabulate({extents[0], extents[1], extents[3]}, [&](const Exprs& at) {
    const auto add = [&](const Expr& b, const Expr& k, const Expr& /*same*/) {
      return merge(b, lookup(left, at[0] * strides[0] + at[1] * strides[1] + k * strides[2]) *
                          lookup(right, at[0] * strides[3] + k * strides[4] + at[2] * strides[5]));
    };
    return result(for_each(range(extents[2]), merger(left.type().element(), BinaryOp::add), add));
  }));
}

}  // namespace spotweld::ir
