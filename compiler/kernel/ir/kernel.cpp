#include "compiler/kernel/ir/kernel.h"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>

#include "ir/core/print.h"

namespace spotweld::compiler::kernel {
namespace {

class Liveness {
 public:
  explicit Liveness(const Kernel& kernel) : live_(kernel.register_count), is_read_(kernel.register_count) {
    for_each_statement(kernel.body, [&](const Statement& statement) {
      if (statement.opcode == Opcode::read) is_read_[statement.result.id] = true;
    });
    // A loop can make a local live above the assignments that were already passed.
    while (changed_) {
      changed_ = false;
      mark(kernel.body);
    }
  }

  void sweep(Block& block) const {
    for (Statement& statement : block) {
      for (Block& inner : statement.blocks) sweep(inner);
    }
    std::erase_if(block, [&](const Statement& statement) {
      return !matters(statement) && std::ranges::all_of(statement.blocks, &Block::empty);
    });
  }

 private:
  [[nodiscard]] bool matters(const Statement& statement) const {
    const Opcode opcode = statement.opcode;
    // Memory that nothing else uses is not worth fetching. Of an address from a local, that cannot be told.
    if (opcode == Opcode::prefetch) {
      const Operand& address = statement.operands[0];
      return !address.is_constant() && (live_[address.id] || is_read_[address.id]);
    }
    if (opcode == Opcode::store || opcode == Opcode::copy || opcode == Opcode::compress ||
        opcode == Opcode::require || opcode == Opcode::call || opcode > Opcode::shared)
      return true;
    return statement.blocks.empty() && live_[statement.result.id];
  }

  bool mark(const Block& block) {
    bool any = false;
    for (const Statement& statement : std::views::reverse(block)) {
      bool is_needed = matters(statement);
      for (const Block& inner : statement.blocks) is_needed |= mark(inner);
      if (!is_needed) continue;
      any = true;
      use(statement.result);
      for (const Operand& operand : statement.operands) use(operand);
    }
    return any;
  }

  void use(const Operand& operand) {
    if (operand.is_constant() || live_[operand.id]) return;
    live_[operand.id] = true;
    changed_ = true;
  }

  std::vector<bool> live_;
  std::vector<bool> is_read_;
  bool changed_ = true;
};

constexpr auto kOpcodeNames = std::to_array<std::string_view>(
    {"parameter", "unary",        "binary",      "cast",       "bitcast",      "select",    "load",
     "load_bit",  "load_bytes",   "same_memory", "store",      "copy",         "prefetch",  "declare",
     "read",      "assign",       "accumulate",  "compress",   "first_lane",   "last_lane", "middle_lane",
     "all_lanes", "active_lanes", "scan_lanes",  "lane_count", "lane_before",  "require",   "bounded",
     "call",      "if",           "for",         "lane_for",   "repeat_while", "each_lane", "shared",
     "barrier",   "atomic",       "claim",       "ticket"});

std::string describe(const Operand& operand) {
  return operand.is_constant() ? ir::to_text(operand.scalar()) : fmt::format("%{}", operand.id);
}

std::string describe_action(const Statement& statement) {
  const std::string_view name = kOpcodeNames.at(static_cast<std::size_t>(statement.opcode));
  // clang-format off
  switch (statement.opcode) {
    case Opcode::unary: return std::string(name_of(statement.unary_op()));
    case Opcode::binary: return std::string(name_of(statement.binary_op()));
    case Opcode::accumulate: case Opcode::scan_lanes: case Opcode::atomic:
      return fmt::format("{}[{}]", name, name_of(statement.binary_op()));
    case Opcode::parameter: case Opcode::compress: case Opcode::require: case Opcode::bounded: case Opcode::call:
    case Opcode::lane_for: case Opcode::shared: return fmt::format("{}[{}]", name, statement.attribute);
    default: return statement.attribute == 0 ? std::string(name) : fmt::format("{}[{}]", name, statement.attribute);
  }
  // clang-format on
}

std::string heading(const Statement& statement, std::ptrdiff_t block, const std::string& indent) {
  if (statement.opcode != Opcode::lane_for) return block == 0 ? "" : indent + "else\n";
  if (block == 1 && statement.blocks[0].empty()) return "";
  return indent + (block == 0 ? "before\n" : block == 1 ? "each_group\n" : "after\n");
}

void print(const Block& block, const std::string& indent, std::string& text) {
  for (const Statement& statement : block) {
    text += indent;
    if (!statement.result.is_constant())
      text += fmt::format("{}: {} = ", describe(statement.result), name_of(statement.result.kind));
    text += describe_action(statement);
    for (const Operand& operand : statement.operands)
      text += (&operand == statement.operands.data() ? " " : ", ") + describe(operand);
    text += statement.is_open_ended ? " open_ended\n" : "\n";
    for (const Block& inner : statement.blocks) {
      if (!inner.empty()) text += heading(statement, &inner - statement.blocks.data(), indent);
      print(inner, indent + "  ", text);
    }
  }
}

}  // namespace

bool Statement::is_cheap_and_pure() const {
  if (opcode == Opcode::unary) return !is_transcendental(unary_op());
  if (opcode != Opcode::binary)
    return opcode == Opcode::cast || opcode == Opcode::bitcast || opcode == Opcode::select;
  if (binary_op() == ir::BinaryOp::divide && is_float(result.kind)) return true;
  return !is_transcendental(binary_op()) && !is_division(binary_op());
}

bool Statement::defines_result() const {
  return !result.is_constant() && opcode != Opcode::assign && opcode != Opcode::accumulate &&
         opcode != Opcode::compress;
}

void for_each_statement(const Block& block, const std::function<void(const Statement&)>& visit) {
  for (const Statement& statement : block) {
    visit(statement);
    for (const Block& inner : statement.blocks) for_each_statement(inner, visit);
  }
}

void remove_dead_statements(Kernel& kernel) { Liveness(kernel).sweep(kernel.body); }

std::string to_text(const Kernel& kernel) {
  std::string text;
  print(kernel.body, "", text);
  return text;
}

}  // namespace spotweld::compiler::kernel
