#include "compiler/kernel/sort.h"

#include <array>

#include "compiler/kernel/buffer.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

// An element with more scalars than this moves once, at the end, and its position moves in its place.
constexpr std::size_t kWidestMoved = 3;

/// Merges neighbouring runs of flat records from one vector into another, with no branch on their order.
class RunMerger {
 public:
  using IsAfter = std::function<Operand(const Item&, const Item&)>;

  RunMerger(Code& code, Storage from, Buffer to, IsAfter is_after)
      : code_(code), from_(std::move(from)), to_(std::move(to)), is_after_(std::move(is_after)) {}

  // Each step waits for the one before it, so it works from both ends at once. Neither end can run out of a
  // run in as many steps as the shorter has elements.
  void merge(Operand begin, Operand middle, Operand end) {
    const Cursors front = {code_.declare(begin), code_.declare(middle)};
    const Cursors back = {code_.declare(before(middle)), code_.declare(before(end))};
    const Operand shorter =
        code_.binary(BinaryOp::min, code_.subtract(middle, begin), code_.subtract(end, middle));
    code_.serial_for(shorter, [&](Operand i) {
      step(front, code_.add(begin, i), BinaryOp::add);
      step(back, code_.subtract(before(end), i), BinaryOp::subtract);
    });
    // If the comparison is no order, both ends may have taken one element. Then the front starts again alone.
    const auto left_in = [&](std::size_t run) {
      return code_.subtract(code_.read(back.at(run)), code_.read(front.at(run)));
    };
    code_.branch(code_.less(code_.binary(BinaryOp::min, left_in(0), left_in(1)), integer(-1)), [&] {
      code_.assign(front[0], begin);
      code_.assign(front[1], middle);
      code_.assign(back[0], before(middle));
      code_.assign(back[1], before(end));
    });
    const Operand next = code_.add(code_.read(front[0]), code_.subtract(code_.read(front[1]), middle));
    const Operand remaining = code_.add(code_.add(left_in(0), left_in(1)), integer(2));
    code_.serial_for(remaining, [&](Operand i) {
      const Operand has_first = code_.less(integer(-1), left_in(0));
      const Operand place = code_.add(next, i);
      code_.branch(
          code_.both(has_first, code_.less(integer(-1), left_in(1))),
          [&] { step(front, place, BinaryOp::add); },
          [&] {
            const Operand source = code_.select(has_first, code_.read(front[0]), code_.read(front[1]));
            to_.store(code_, place, scalars(load_element(code_, from_, source)));
            move(front, code_.negation(has_first), BinaryOp::add);
          });
    });
  }

 private:
  using Cursors = std::array<Local, 2>;  ///< Into the first run, and the second.

  Operand before(Operand position) { return code_.subtract(position, integer(1)); }

  void step(const Cursors& cursors, Operand place, BinaryOp direction) {
    const Item first = load_element(code_, from_, code_.read(cursors[0]));
    const Item second = load_element(code_, from_, code_.read(cursors[1]));
    const Operand is_swapped = is_after_(first, second);
    const Operand takes_second = direction == BinaryOp::add ? is_swapped : code_.negation(is_swapped);
    const Operand source = code_.select(takes_second, code_.read(cursors[1]), code_.read(cursors[0]));
    to_.store(code_, place, scalars(load_element(code_, from_, source)));
    move(cursors, takes_second, direction);
  }

  void move(const Cursors& cursors, Operand moves_second, BinaryOp direction) {
    const Operand second = code_.cast(ScalarKind::i64, moves_second);
    code_.assign(cursors[0],
                 code_.binary(direction, code_.read(cursors[0]), code_.subtract(integer(1), second)));
    code_.assign(cursors[1], code_.binary(direction, code_.read(cursors[1]), second));
  }

  Code& code_;
  Storage from_;
  Buffer to_;
  IsAfter is_after_;
};

Item sort_records(Code& code, const Type& record, Operand count, const std::function<Item(Operand)>& initial,
                  const RunMerger::IsAfter& is_after) {
  std::array<Buffer, 2> buffers = {Buffer(code, record), Buffer(code, record)};
  std::array<std::vector<Local>, 2> states;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    buffers.at(i).reserve(code, count);
    buffers.at(i).for_each_local([&](Local& local) { states.at(i).push_back(local); });
  }
  code.lane_for(count, [&](Operand i) { buffers[0].store(code, i, scalars(initial(i))); });
  const Local width = code.declare(integer(1));
  code.repeat([&] {
    const Operand run = code.read(width);
    const Operand pair = code.add(run, run);
    RunMerger merger(code, buffers[0].view(code).storage, buffers[1], is_after);
    const Operand pairs =
        code.binary(BinaryOp::divide, code.add(count, code.subtract(pair, integer(1))), pair);
    code.serial_for(pairs, [&](Operand i) {
      const Operand begin = code.multiply(i, pair);
      const Operand middle = code.binary(BinaryOp::min, code.add(begin, run), count);
      merger.merge(begin, middle, code.binary(BinaryOp::min, code.add(begin, pair), count));
    });
    for (std::size_t i = 0; i < states[0].size(); ++i) {
      const Operand first = code.read(states[0][i]);
      code.assign(states[0][i], code.read(states[1][i]));
      code.assign(states[1][i], first);
    }
    code.assign(width, pair);
    return code.less(pair, count);
  });
  return Item::vector(count, buffers[0].view(code).storage);
}

}  // namespace

Item sort_vector(Code& code, const Type& element, const Item& vector,
                 const std::function<Operand(const Item&, const Item&)>& is_after) {
  const Operand count = vector.length();
  const auto element_at = [&](Operand position) { return load_element(code, vector.storage, position); };
  if (ir::is_flat(element) && ir::leaves(element).size() <= kWidestMoved)
    return sort_records(code, element, count, element_at, is_after);

  const Item order =
      sort_records(code, ScalarKind::i64, count, Item::scalar, [&](const Item& first, const Item& second) {
        const Item left = element_at(first.operand);
        return is_after(left, element_at(second.operand));
      });
  const Buffer sorted(code, element);
  sorted.reserve(code, count);
  const auto copy = [&](Operand i) {
    sorted.append(code, element_at(load_element(code, order.storage, i).operand));
  };
  ir::is_flat(element) ? code.lane_for(count, copy) : code.serial_for(count, copy);
  return sorted.view(code);
}

}  // namespace spotweld::compiler::kernel
