// Arrays with axes: as the library writes them, and as users may.

#include <array>
#include <vector>

#include "ir/core/arrays.h"
#include "ir/graph/bind.h"
#include "ir/ops/dense/elementwise.h"
#include "ir/ops/dense/pieces.h"
#include "ir/ops/dense/products.h"
#include "ir/ops/dense/reductions.h"
#include "ir/ops/sequence/sequences.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

using namespace ir;

namespace {

using dense::Tensor;

/// Applies random operations to arrays of integers, each of which may read any earlier one.
class TensorChain {
 public:
  TensorChain(Chance& chance, const Expr& salt) : chance_(chance), salt_(salt) {
    made_.push_back(leaf(shape()));
  }

  Tensor extended(int steps) {
    for (; steps > 0; --steps) made_.push_back(step(chance_.one_in(4) ? chance_.pick(made_) : made_.back()));
    return made_.back();
  }

 private:
  std::int64_t below(std::int64_t limit) { return chance_.below(std::max<std::int64_t>(limit, 1)); }

  dense::Shape shape() {
    dense::Shape extents(1 + below(3));
    for (std::int64_t& extent : extents)
      extent = chance_.pick<std::int64_t>({1, 2, 3, 9, 9, extents.size() < 3 ? 21 : 4});
    return extents;
  }

  Tensor leaf(const dense::Shape& extents) {
    const Tensor numbers =
        dense::map(dense::positions(extents), [&](const Expr& i) { return ((i + salt_) * 7) & 15; });
    return chance_.one_in(2) ? dense::stored_tensor(dense::elements_of(numbers), extents) : numbers;
  }

  std::vector<dense::Selection> selections(const Tensor& x) {
    std::vector<dense::Subscript> key(x.rank());
    for (dense::Subscript& part : key) {
      if (chance_.one_in(2)) part.start = below(5) - 2;
      if (chance_.one_in(3)) part.stop = -below(3) - 1;
      if (chance_.one_in(4)) part.step = chance_.pick<std::int64_t>({-1, 2, -3, 10});
    }
    return dense::resolve(x.shape(), key);
  }

  static Tensor mixed(const Tensor& x, const Tensor& y) {
    return dense::map("mix", std::array{x, y}, [](const Exprs& two) { return two[0] * 3 - two[1]; });
  }

  Tensor step(const Tensor& x) {
    if (x.rank() == 0 || dense::size_of(x.shape()) > 2000) return leaf(shape());
    const auto axis = static_cast<std::size_t>(below(static_cast<std::int64_t>(x.rank())));
    const BinaryOp op = chance_.pick<BinaryOp>({BinaryOp::add, BinaryOp::max});
    const std::vector<dense::Selection> part = selections(x);
    // clang-format off
    switch (below(12)) {
      case 0: return dense::select(x, part);
      case 1: return dense::transpose(x, dense::with_last(axis, x.rank()));
      case 2: return mixed(x, leaf(x.shape()));
      case 3: return mixed(x, dense::roll(x, axis, below(5)));
      case 4: return dense::reduce(x, {axis}, op);
      case 5: case 6: return mixed(x, dense::with_unit_axes(dense::reduce(x, {x.rank() - 1}, op), {x.rank() - 1}));
      case 7: return dense::updated(x, part, mixed(dense::select(x, part), leaf({1})));
      case 8: return dense::concatenate(std::array{x, leaf(x.shape())}, axis);
      case 9: return dense::along(x, axis, [&](const Expr& line) { return ops::scan(line, op); });
      case 10: return dense::extreme_index(x, axis, BinaryOp::min);
      default: return dense::matmul(x, leaf({x.axes.back().extent, 1 + below(10)}));
    }
    // clang-format on
  }

  Chance& chance_;
  Expr salt_;
  std::vector<Tensor> made_;
};

}  // namespace

Expr Generator::array_program(int depth) {
  loops_left_ -= 2;
  return let("salt", value(kIndex, depth - 1), [&](const Expr& salt) {
    if (chance_.one_in(5)) {
      return ops::map(range(integer(chance_.below(150))),
                      [&](const Expr& i) { return run_position(i) * 5 + run_position(i + salt); });
    }
    return as_tree(
        dense::elements_of(TensorChain(chance_, salt).extended(2 + static_cast<int>(chance_.below(5)))));
  });
}

Expr Generator::array(const Type& element, int depth) {
  --loops_left_;
  Names names;
  Exprs extents;
  for (auto axes = 1 + chance_.below(3); axes > 0; --axes) {
    const Expr small = integer(chance_.below(axes == 1 ? 12 : 4));
    extents.push_back(names("extent", chance_.one_in(2) ? small : (leaf(kIndex) & 7) - 1));
  }
  const Expr table = names("table", known(&Type::is_vector, true).value());
  return names.in(tabulate(extents, [&](const Exprs& at) {
    return within(at, true, [&] {
      if (chance_.one_in(2)) return value(element, depth - 1);
      const Expr read =
          make(Index{table, {extents[0], integer(2)}, {at[0], dares(2) ? at.back() : at.back() & 1}});
      const Expr found = derived(read, element, depth - 1);
      return dares(3) ? found : if_else(at[0] * 2 + 1 < length(table), found, leaf(element));
    });
  }));
}

// Small whole numbers, whose sums are exact in any order.
Expr Generator::matrix_product() {
  loops_left_ -= 2;
  const ScalarKind kind = chance_.one_in(2) ? ScalarKind::f32 : ScalarKind::f64;
  const std::array sizes = {1 + chance_.below(2), chance_.below(5), chance_.below(12), 1 + chance_.below(9)};
  Exprs operands;
  Exprs strides;
  for (const std::size_t rows : {1, 2}) {
    const std::int64_t size = sizes[rows] * sizes[rows + 1];
    const bool is_transposed = chance_.one_in(2);
    const Expr count = integer(sizes[0] * size - (dares(4) ? 1 : 0));
    operands.push_back(let("salt", leaf(kIndex), [&](const Expr& salt) {
      return ops::map(range(count), [&](const Expr& i) { return cast(kind, (((i + salt) * 5) & 7) + 1); });
    }));
    for (const std::int64_t stride :
         {size, is_transposed ? 1 : sizes[rows + 1], is_transposed ? sizes[rows] : 1})
      strides.push_back(integer(stride));
  }
  return make(MatMul{operands[0],
                     operands[1],
                     {integer(sizes[0]), integer(sizes[1]), integer(sizes[2]), integer(sizes[3])},
                     strides});
}

// Arithmetic that cuts a loop into runs, with any operands.
Expr Generator::run_position(const Expr& index) {
  const Expr shifted = chance_.one_in(2) ? index : index + leaf(kIndex);
  const Expr bound = chance_.one_in(2) ? leaf(kIndex) : integer(chance_.below(40) + 9);
  const auto op = chance_.pick<BinaryOp>({BinaryOp::divide, BinaryOp::remainder, BinaryOp::less,
                                          BinaryOp::less_equal, BinaryOp::greater, BinaryOp::greater_equal});
  return cast(kIndex, binary(op, shifted, is_division(op) && !dares(3) ? bound | 1 : bound));
}

}  // namespace spotweld::testing
