#include "compiler/kernel/lowering/control.h"

#include <algorithm>
#include <array>

#include "compiler/kernel/lowering/sink.h"
#include "ir/core/error.h"

namespace spotweld::compiler::kernel {
namespace {

constexpr std::size_t kMostSpeculated = 24;

bool can_speculate(const Block& block) {
  return block.size() <= kMostSpeculated && std::ranges::all_of(block, &Statement::is_cheap_and_pure);
}

Operands operands_of(Item item) {
  Operands operands;
  for_each_operand(item, [&](Operand& operand) { operands.push_back(operand); });
  return operands;
}

/// The two sides of a branch, to which assignments can still be added.
class Join {
 public:
  Join(Code& code, std::array<Block, 2> blocks) : code_(code), blocks_(std::move(blocks)) {}

  Local local(ScalarKind kind, const std::function<Operand(std::size_t side)>& value) {
    const Local joined = code_.declare(constant({kind, 0}));
    for (std::size_t side = 0; side < blocks_.size(); ++side) {
      for (Statement& last : code_.aside([&] { code_.assign(joined, value(side)); }))
        blocks_[side].push_back(std::move(last));
    }
    return joined;
  }

  // Where the sides end with different builders, the state of the one that ran moves to a third.
  SinkPointer sink(const SinkPointer& first, const SinkPointer& second) {
    if (first == second || !first || !second) return first ? first : second;
    std::array<std::vector<Local>, 2> states;
    first->for_each_local([&](Local& state) { states[0].push_back(state); });
    second->for_each_local([&](Local& state) { states[1].push_back(state); });
    SinkPointer joined = first->clone();
    ensure(joined != nullptr, "a branch exchanges a loop's builder");
    std::size_t next = 0;
    joined->for_each_local([&](Local& state) {
      state = local(state.slot.kind, [&](std::size_t side) { return code_.read(states.at(side)[next]); });
      ++next;
    });
    return joined;
  }

  void write(Operand condition) && {
    code_.write({Opcode::branch,
                 {},
                 {condition},
                 0,
                 {std::make_move_iterator(blocks_.begin()), std::make_move_iterator(blocks_.end())}});
  }

 private:
  Code& code_;
  std::array<Block, 2> blocks_;
};

bool same_sinks(Item& first, Item& second) {
  return std::ranges::equal(leaves(first), leaves(second), {}, &Item::sink, &Item::sink);
}

}  // namespace

Item choose(Code& code, Operand condition, const std::function<Item()>& on_true,
            const std::function<Item()>& on_false) {
  if (condition.is_constant()) return condition.bits != 0 ? on_true() : on_false();
  Item chosen;
  Item other;
  std::array<Block, 2> blocks = {code.aside([&] { chosen = on_true(); }),
                                 code.aside([&] { other = on_false(); })};
  const std::array<Operands, 2> sides = {operands_of(chosen), operands_of(other)};
  std::size_t next = 0;

  if (std::ranges::all_of(blocks, can_speculate) && same_sinks(chosen, other)) {
    for (Block& block : blocks) {
      for (Statement& statement : block) code.write(std::move(statement));
    }
    for_each_operand(chosen,
                     [&](Operand& operand) { operand = code.select(condition, operand, sides[1][next++]); });
    return chosen;
  }

  Join join(code, std::move(blocks));
  std::vector<std::optional<Local>> locals(sides[0].size());
  for (std::size_t i = 0; i < locals.size(); ++i) {
    if (sides[0][i] != sides[1][i])
      locals[i] = join.local(sides[0][i].kind, [&](std::size_t side) { return sides.at(side)[i]; });
  }
  const std::vector<Item*> other_leaves = leaves(other);
  for (auto counterpart = other_leaves.begin(); Item * leaf : leaves(chosen))
    leaf->sink = join.sink(leaf->sink, (*counterpart++)->sink);
  std::move(join).write(condition);
  for_each_operand(chosen, [&](Operand& operand) {
    if (const auto& local = locals[next++]) operand = code.read(*local);
  });
  return chosen;
}

Item iterate(Code& code, Item initial, const std::function<std::pair<Item, Operand>(const Item&)>& step) {
  std::vector<Local> locals;
  for_each_operand(initial, [&](Operand& operand) { locals.push_back(code.declare(operand)); });
  const auto current = [&] {
    auto local = locals.begin();
    for_each_operand(initial, [&](Operand& operand) { operand = code.read(*local++); });
    return initial;
  };
  code.repeat([&] {
    auto [next, again] = step(current());
    auto local = locals.begin();
    for_each_operand(next, [&](Operand& operand) { code.assign(*local++, operand); });
    return again;
  });
  code.mark_open_ended();
  return current();
}

}  // namespace spotweld::compiler::kernel
