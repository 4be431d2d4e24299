#include "compiler/kernel/ir/one_lane.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace spotweld::compiler::kernel {
namespace {

/// Rewrites a kernel's blocks, and folds the constants that one lane makes known.
class OneLane {
 public:
  explicit OneLane(const Kernel& kernel) : replacements_(kernel.register_count) {}

  void add(const Block& block, Block& out) {
    for (const Statement& statement : block) add(statement, out);
  }

  [[nodiscard]] std::int32_t register_count() const {
    return static_cast<std::int32_t>(replacements_.size());
  }

 private:
  void add(const Statement& given, Block& out) {
    Statement made{given.opcode, given.result, given.operands, given.attribute, {}, given.is_open_ended};
    substitute(made.operands);
    if (const std::optional<Operand> same = equivalent(made)) {
      replacements_[made.result.id] = *same;
      return;
    }
    const Operands& x = made.operands;
    switch (made.opcode) {
      case Opcode::prefetch:
        return;
      case Opcode::each_lane:
        return add(given.blocks[0], out);
      case Opcode::lane_for:
        add(given.blocks[0], out);
        made.opcode = Opcode::serial_for;
        made.attribute = 0;
        add(given.blocks[1], made.blocks.emplace_back());
        out.push_back(std::move(made));
        return add(given.blocks[2], out);
      case Opcode::branch:
        if (x[0].is_constant()) return add(given.blocks[x[0].bits != 0 ? 0 : 1], out);
        break;
      case Opcode::active_lanes:
        made.opcode = Opcode::cast;
        break;
      case Opcode::accumulate:
        return accumulate(made, out);
      case Opcode::compress:
        return compress(made, out);
      default:
        break;
    }
    for (const Block& inner : given.blocks) add(inner, made.blocks.emplace_back());
    // The block of a `repeat` sets its operand.
    substitute(made.operands);
    out.push_back(std::move(made));
  }

  void substitute(Operands& operands) const {
    for (Operand& operand : operands) {
      if (!operand.is_constant()) operand = replacements_[operand.id].value_or(operand);
    }
  }

  static std::optional<Operand> equivalent(const Statement& statement) {
    const Operands& x = statement.operands;
    // clang-format off
    switch (statement.opcode) {
      case Opcode::first_lane: case Opcode::last_lane: case Opcode::middle_lane: case Opcode::all_lanes: case Opcode::scan_lanes:
        return x[0];
      case Opcode::lane_before: return x[1];
      case Opcode::lane_count: return integer(1);
      case Opcode::active_lanes: return x[0].is_constant() ? std::optional(integer(x[0].bits != 0 ? 1 : 0)) : std::nullopt;
      case Opcode::select: return x[0].is_constant() ? std::optional(x[x[0].bits != 0 ? 1 : 2]) : std::nullopt;
      case Opcode::binary: return folded(statement.binary_op(), x[0], x[1]);
      default: return std::nullopt;
    }
    // clang-format on
  }

  static std::optional<Operand> folded(ir::BinaryOp op, Operand x, Operand y) {
    if (op == ir::BinaryOp::bit_and && (x == boolean(false) || y == boolean(false))) return boolean(false);
    const auto value = x.is_constant() && y.is_constant() ? fold(op, x.scalar(), y.scalar()) : std::nullopt;
    return value ? std::optional(constant(*value)) : std::nullopt;
  }

  Operand compute(Opcode opcode, ScalarKind kind, Operands operands, std::int32_t attribute, Block& out) {
    const Operand result{kind, static_cast<std::int32_t>(replacements_.size())};
    replacements_.emplace_back();
    out.push_back({opcode, result, std::move(operands), attribute});
    return result;
  }

  void accumulate(const Statement& statement, Block& out) {
    const Operand& local = statement.result;
    Operands access = statement.operands;
    access[0] = local;
    const Operand total = compute(Opcode::read, local.kind, access, 0, out);
    access[0] = compute(Opcode::binary, local.kind, {total, statement.operands[0]}, statement.attribute, out);
    out.push_back({Opcode::assign, local, std::move(access)});
  }

  void compress(const Statement& statement, Block& out) {
    const Operands& x = statement.operands;
    const auto plus = static_cast<std::int32_t>(ir::BinaryOp::add);
    const Operand cursor = compute(Opcode::read, ScalarKind::i64, {statement.result}, 0, out);
    const auto after = [&](std::int64_t count) {
      return count == 0 ? cursor
                        : compute(Opcode::binary, ScalarKind::i64, {cursor, integer(count)}, plus, out);
    };
    const std::int64_t ways = std::max(statement.attribute, 1);
    for (std::int64_t i = 0; 2 * i < std::ssize(x); ++i) {
      const Operand index = after(i % ways);
      out.push_back({Opcode::store, {}, {x[2 * i], index, x[2 * i + 1]}});
    }
    const Operand end = after(ways);
    out.push_back({Opcode::assign, statement.result, {end}});
  }

  std::vector<std::optional<Operand>> replacements_;
};

}  // namespace

Kernel in_one_lane(const Kernel& kernel) {
  Kernel scalar{
      .sites = kernel.sites, .state_words = kernel.state_words, .output_words = kernel.output_words};
  OneLane lanes(kernel);
  lanes.add(kernel.body, scalar.body);
  scalar.register_count = lanes.register_count();
  remove_dead_statements(scalar);
  return scalar;
}

bool ignores_lane_count(const Kernel& kernel) {
  bool combines_floats = false;
  bool has_lane_totals = false;
  bool has_float_local = false;
  for_each_statement(kernel.body, [&](const Statement& statement) {
    const Opcode opcode = statement.opcode;
    has_lane_totals |= opcode == Opcode::lane_for && !statement.blocks[0].empty();
    if (!is_float(statement.result.kind)) return;
    combines_floats |=
        opcode == Opcode::accumulate || opcode == Opcode::scan_lanes || opcode == Opcode::lane_before;
    has_float_local |= opcode == Opcode::declare;
  });
  return !combines_floats && !(has_lane_totals && has_float_local);
}

}  // namespace spotweld::compiler::kernel
