#include "compiler/analysis/reach.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// Both ends are included. Only an i64 or a bool is ever narrower than the default.
struct Bounds {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();

  static Bounds exactly(std::int64_t value) { return {value, value}; }
  static Bounds of_truth(bool is_certain, bool is_possible) {
    return {is_certain ? 1 : 0, is_possible ? 1 : 0};
  }
  [[nodiscard]] Bounds with(Bounds other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

bool is_bounded_type(const Type& type) { return type == ScalarKind::i64 || type == ScalarKind::boolean; }

// For an operator whose extremes lie at the corners. It gives whether it wraps.
Bounds at_corners(Bounds left, Bounds right, const auto& apply) {
  std::array<std::int64_t, 4> corners{};
  for (std::size_t i = 0; i < corners.size(); ++i) {
    if (apply(i < 2 ? left.low : left.high, i % 2 == 0 ? right.low : right.high, &corners[i])) return {};
  }
  return {std::ranges::min(corners), std::ranges::max(corners)};
}

Bounds of_remainder(Bounds x, Bounds y) {
  if (y.low <= 0) return {};
  if (x.low >= 0 && y.low == y.high && x.low / y.low == x.high / y.low)
    return {x.low % y.low, x.high % y.low};
  return {x.low >= 0 ? 0 : 1 - y.high, y.high - 1};
}

Bounds of_integers(BinaryOp op, Bounds x, Bounds y) {
  using enum BinaryOp;
  using Word = std::int64_t;
  // clang-format off
  switch (op) {
    case add: return at_corners(x, y, [](Word a, Word b, Word* to) { return __builtin_add_overflow(a, b, to); });
    case subtract: return at_corners(x, y, [](Word a, Word b, Word* to) { return __builtin_sub_overflow(a, b, to); });
    case multiply: return at_corners(x, y, [](Word a, Word b, Word* to) { return __builtin_mul_overflow(a, b, to); });
    case divide: return y.low <= 0 ? Bounds() : at_corners(x, y, [](Word a, Word b, Word* to) { *to = a / b; return false; });
    case remainder: return of_remainder(x, y);
    case min: return {std::min(x.low, y.low), std::min(x.high, y.high)};
    case max: return {std::max(x.low, y.low), std::max(x.high, y.high)};
    case less: return Bounds::of_truth(x.high < y.low, x.low < y.high);
    case less_equal: return Bounds::of_truth(x.high <= y.low, x.low <= y.high);
    case greater: case greater_equal: return of_integers(mirrored(op), y, x);
    default: return {};
  }
  // clang-format on
}

class ReachWalk {
 public:
  ReachWalk(const ExprMap<std::int64_t>& given, const Expr& vector) : given_(given), vector_(vector) {}

  Positions through(const For& loop, Bounds index) && {
    visit_loop(loop, index);
    if (!read_) return {};
    const std::int64_t length = given_.at(vector_);
    const std::int64_t first = std::clamp<std::int64_t>(read_->low, 0, length);
    return {first, std::clamp(read_->high, first - 1, length - 1) + 1};
  }

 private:
  Bounds visit(const Expr& expr) {
    const Bounds bounds = std::visit([&](const auto& node) { return visit(expr, node); }, expr.data().node);
    return is_bounded_type(expr.type()) ? bounds : Bounds();
  }

  Bounds visit(const Expr& expr, const auto& /*node*/) {
    for_each_child(expr, [&](const Expr& child) { visit(child); });
    return {};
  }

  static Bounds visit(const Expr& expr, const Literal& node) {
    return is_bounded_type(expr.type()) ? Bounds::exactly(node.value.as<std::int64_t>()) : Bounds();
  }

  Bounds visit(const Expr& expr, const Variable& /*node*/) {
    if (expr.is(vector_)) note({});
    if (const auto bound = bound_.find(expr); bound != bound_.end()) return bound->second;
    const auto given = given_.find(expr);
    return given == given_.end() ? Bounds() : Bounds::exactly(given->second);
  }

  Bounds visit(const Expr& /*expr*/, const Let& node) {
    for (const auto& [variable, value] : node.bindings) bound_.insert_or_assign(variable, visit(value));
    return visit(node.body);
  }

  Bounds visit(const Expr& /*expr*/, const Binary& node) {
    const Bounds left = visit(node.left);
    const Bounds right = visit(node.right);
    if (node.left.type() == ScalarKind::i64) return of_integers(node.op, left, right);
    if (node.op != BinaryOp::bit_and) return {};
    return Bounds::of_truth(left.low == 1 && right.low == 1, left.high != 0 && right.high != 0);
  }

  Bounds visit(const Expr& /*expr*/, const If& node) {
    const Bounds condition = visit(node.condition);
    if (condition.low == 1) return visit(node.on_true.body);
    if (condition.high == 0) return visit(node.on_false.body);
    return visit(node.on_true.body).with(visit(node.on_false.body));
  }

  Bounds visit(const Expr& /*expr*/, const Length& node) {
    const auto given = given_.find(node.vector);
    if (given != given_.end()) return Bounds::exactly(given->second);
    visit(node.vector);
    return {};
  }

  Bounds visit(const Expr& expr, const Lookup& node) {
    if (!node.vector.is(vector_)) return visit(expr, expr);
    note(visit(node.index));
    return {};
  }

  Bounds visit(const Expr& expr, const Slice& node) {
    if (!node.vector.is(vector_)) return visit(expr, expr);
    const Bounds start = visit(node.start);
    const std::int64_t size = visit(node.size).high;
    if (size > 0) note(of_integers(BinaryOp::add, start, {0, size - 1}));
    return {};
  }

  Bounds visit(const Expr& /*expr*/, const For& node) {
    visit(node.builder);
    Bounds index{0};
    for (const Expr& input : node.inputs) {
      visit(input);
      const auto* range = input.as<Range>();
      if (range == nullptr || visit(range->stride).low < 1) continue;
      const Bounds count = of_integers(BinaryOp::subtract, visit(range->end), visit(range->start));
      if (count.high <= 0) return {};
      index.high = std::min(index.high, count.high - 1);
    }
    visit_loop(node, index);
    return {};
  }

  void visit_loop(const For& loop, Bounds index) {
    bound_.insert_or_assign(loop.index(), index);
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) {
      const auto* range = loop.inputs[i].as<Range>();
      if (range == nullptr) continue;
      const Bounds steps = of_integers(BinaryOp::multiply, index, visit(range->stride));
      bound_.insert_or_assign(loop.element(i), of_integers(BinaryOp::add, visit(range->start), steps));
    }
    visit(loop.body.body);
  }

  void note(Bounds positions) { read_ = read_ ? read_->with(positions) : positions; }

  const ExprMap<std::int64_t>& given_;
  const Expr& vector_;
  ExprMap<Bounds> bound_;
  std::optional<Bounds> read_;
};

}  // namespace

Reach::Reach(const For& loop, const Exprs& variables, std::span<const Value> values) : loop_(loop) {
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const Type& type = variables[i].type();
    if (type.is_vector()) given_.emplace(variables[i], values[i].vector().length());
    if (is_bounded_type(type)) given_.emplace(variables[i], values[i].scalar().as<std::int64_t>());
  }
}

Positions Reach::of(const Expr& vector, Positions iterations) const {
  return ReachWalk(given_, vector).through(loop_, {iterations.first, iterations.end - 1});
}

}  // namespace spotweld::compiler
