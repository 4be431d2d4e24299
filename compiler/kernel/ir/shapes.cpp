#include "compiler/kernel/ir/shapes.h"

#include <algorithm>
#include <utility>

#include "ir/core/error.h"

namespace spotweld::compiler::kernel {
namespace {

class ShapeFinder {
 public:
  explicit ShapeFinder(const Kernel& kernel)
      : shapes_(kernel.register_count), declared_under_(kernel.register_count, kOutside) {}

  std::vector<Shape> find(const Block& body) && {
    find_lane_loops(body);
    return std::move(shapes_);
  }

 private:
  static constexpr int kOutside = -1;

  void find_lane_loops(const Block& block) {
    for (const Statement& statement : block) {
      if (statement.opcode != Opcode::lane_for) {
        for (const Block& inner : statement.blocks) find_lane_loops(inner);
        continue;
      }
      // Shapes only rise, and a local that rises late in a loop changes what was read from it earlier.
      for (raise(statement.result, Shape::contiguous); std::exchange(changed_, false);) {
        visit(statement.blocks[0], 0);
        visit(statement.blocks[1], 1);  // The last group leaves some lanes out.
        visit(statement.blocks[2], 0);
      }
    }
  }

  // `splits` counts the enclosing branches and loops in which lanes can part ways.
  void visit(const Block& block, int splits) {
    for (const Statement& statement : block) {
      if (statement.opcode == Opcode::each_lane) {
        for_each_statement(statement.blocks[0], [&](const Statement& inner) {
          if (inner.opcode == Opcode::assign && declared_under_[inner.result.id] != kOutside)
            raise(inner.result, Shape::varying);
        });
        continue;
      }
      if (statement.opcode == Opcode::declare) declared_under_[statement.result.id] = splits;
      const bool is_uniform =
          std::ranges::all_of(statement.operands, [&](const Operand& x) { return of(x) == Shape::uniform; });
      for (const Block& inner : statement.blocks) visit(inner, is_uniform ? splits : splits + 1);
      if (statement.blocks.empty() && !statement.result.is_constant())
        raise(statement.result, shape_of(statement, is_uniform, splits));
    }
  }

  [[nodiscard]] Shape shape_of(const Statement& statement, bool is_uniform, int splits) const {
    const Shape plain = is_uniform ? Shape::uniform : Shape::varying;
    const Operands& operands = statement.operands;
    switch (statement.opcode) {
      case Opcode::assign:
      case Opcode::accumulate:
        if (const int declared = declared_under_[statement.result.id]; declared != kOutside)
          return splits > declared ? Shape::varying : plain;
        ensure(is_uniform || statement.opcode == Opcode::accumulate, "lanes assign to one local");
        return Shape::uniform;
      case Opcode::compress:
      case Opcode::first_lane:
      case Opcode::last_lane:
      case Opcode::middle_lane:
      case Opcode::all_lanes:
      case Opcode::active_lanes:
      case Opcode::lane_count:
        return Shape::uniform;
      case Opcode::scan_lanes:
      case Opcode::lane_before:
      case Opcode::claim:
      case Opcode::ticket:
        return Shape::varying;
      case Opcode::bounded:
        return of(operands[0]) == Shape::uniform ? plain : of(operands[0]);
      case Opcode::cast:
        return is_integer(statement.result.kind) && size_of(statement.result.kind) == 8 ? of(operands[0])
                                                                                        : plain;
      case Opcode::binary:
        return keeps_steps(statement.binary_op(), of(operands[0]), of(operands[1])) ? Shape::contiguous
                                                                                    : plain;
      default:
        return plain;
    }
  }

  static bool keeps_steps(ir::BinaryOp op, Shape left, Shape right) {
    if (left == Shape::contiguous && right == Shape::uniform)
      return op == ir::BinaryOp::add || op == ir::BinaryOp::subtract;
    return left == Shape::uniform && right == Shape::contiguous && op == ir::BinaryOp::add;
  }

  [[nodiscard]] Shape of(const Operand& operand) const {
    return operand.is_constant() ? Shape::uniform : shapes_[operand.id];
  }

  void raise(const Operand& result, Shape shape) {
    if (shape <= shapes_[result.id]) return;
    shapes_[result.id] = shape;
    changed_ = true;
  }

  std::vector<Shape> shapes_;
  std::vector<int> declared_under_;
  bool changed_ = false;
};

void join_lanes(Block& block, const std::function<bool(const Operand&)>& is_contiguous) {
  for (auto statement = block.begin(); statement != block.end();) {
    if (statement->opcode == Opcode::each_lane && !statement->operands.empty() &&
        is_contiguous(statement->operands[0])) {
      Block body = std::move(statement->blocks[0]);
      statement = block.insert(block.erase(statement), std::make_move_iterator(body.begin()),
                               std::make_move_iterator(body.end()));
    } else {
      for (Block& inner : (statement++)->blocks) join_lanes(inner, is_contiguous);
    }
  }
}

}  // namespace

std::vector<Shape> find_shapes(const Kernel& kernel) { return ShapeFinder(kernel).find(kernel.body); }

void join_independent_lanes(Kernel& kernel) {
  std::vector<Shape> shapes;
  join_lanes(kernel.body, [&](const Operand& key) {
    if (shapes.empty()) shapes = find_shapes(kernel);
    return !key.is_constant() && shapes[key.id] == Shape::contiguous;
  });
}

}  // namespace spotweld::compiler::kernel
