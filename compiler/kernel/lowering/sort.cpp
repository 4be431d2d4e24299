#include "compiler/kernel/lowering/sort.h"

#include <array>
#include <bit>

#include "compiler/kernel/lowering/buffer.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

// An element with more scalars than this moves once, at the end, and its position moves in its place.
constexpr std::size_t kWidestMoved = 3;

using IsAfter = std::function<Operand(const Item&, const Item&)>;

/// Merges two neighbouring runs of flat records from one vector into another, with no branch on their order.
/// A cursor is a position in the first run. With the place to be filled, that gives the position in the
/// second.
struct RunMerger {
  Code& code;
  Storage from;
  const Buffer& to;
  const IsAfter& is_after;
  Operand begin;
  Operand middle;
  Operand end;

  // Each step waits for the one before it, so it works from both ends at once. Neither end can use up a run
  // in fewer steps than the shorter has elements.
  void merge() const {
    const Local front = code.declare(begin);
    const Local back = code.declare(before(middle));
    const Operand steps =
        code.binary(BinaryOp::min, code.subtract(middle, begin), code.subtract(end, middle));
    code.serial_for(steps, [&](Operand i) {
      step_forward(front, code.add(begin, i));
      step_backward(back, code.subtract(before(end), i));
    });
    const Operand gap = code.subtract(code.subtract(end, begin), code.add(steps, steps));
    const Operand first_end = code.add(code.read(back), integer(1));
    // If the comparison is no order, both ends may have taken one element. Then the front starts again alone.
    const Operand is_sound =
        code.within(code.subtract(first_end, code.read(front)), code.add(gap, integer(1)));
    const Operand done = code.select(is_sound, steps, integer(0));
    code.assign(front, code.select(is_sound, code.read(front), begin));
    finish(front, code.select(is_sound, first_end, middle), code.add(begin, done), code.subtract(end, done));
  }

  [[nodiscard]] Operand before(Operand position) const { return code.subtract(position, integer(1)); }
  [[nodiscard]] Operand second_of(Operand first, Operand place) const {
    return code.subtract(code.add(place, middle), first);
  }

  [[nodiscard]] Operand is_swapped(Operand first, Operand second) const {
    const Item earlier = load_element(code, from, first);
    return is_after(earlier, load_element(code, from, second));
  }

  void copy(Operand source, Operand place) const {
    to.store(code, place, scalars(load_element(code, from, source)));
  }

  void take(const Local& front, Operand place, Operand takes_second) const {
    const Operand first = code.read(front);
    copy(code.select(takes_second, second_of(first, place), first), place);
    code.assign(front, code.add(first, code.cast(ScalarKind::i64, code.negation(takes_second))));
  }

  void step_forward(const Local& front, Operand place) const {
    const Operand first = code.read(front);
    take(front, place, is_swapped(first, second_of(first, place)));
  }

  void step_backward(const Local& back, Operand place) const {
    const Operand first = code.read(back);
    const Operand second = before(second_of(first, place));
    const Operand takes_first = is_swapped(first, second);
    copy(code.select(takes_first, first, second), place);
    code.assign(back, code.subtract(first, code.cast(ScalarKind::i64, takes_first)));
  }

  // Fills the places from `start` to `stop`, which take the first run up to `first_end`.
  void finish(const Local& front, Operand first_end, Operand start, Operand stop) const {
    code.serial_for(code.subtract(stop, start), [&](Operand i) {
      const Operand place = code.add(start, i);
      const Operand first = code.read(front);
      const Operand second = second_of(first, place);
      const Operand has_first = code.less(first, first_end);
      const Local takes_second = code.declare(code.negation(has_first));
      code.branch(code.both(has_first, code.less(second, second_of(first_end, stop))),
                  [&] { code.assign(takes_second, is_swapped(first, second)); });
      take(front, place, code.read(takes_second));
    });
  }
};

Item sort_records(Code& code, const Type& record, Operand count, const std::function<Item(Operand)>& initial,
                  const IsAfter& is_after) {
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
    const Storage from = buffers[0].view(code).storage;
    const Operand pairs =
        code.binary(BinaryOp::divide, code.add(count, code.subtract(pair, integer(1))), pair);
    code.serial_for(pairs, [&](Operand i) {
      const Operand begin = code.multiply(i, pair);
      const Operand middle = code.binary(BinaryOp::min, code.add(begin, run), count);
      const Operand end = code.binary(BinaryOp::min, code.add(begin, pair), count);
      RunMerger{code, from, buffers[1], is_after, begin, middle, end}.merge();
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

Item rearranged(Code& code, const Type& element, const Item& vector, const Item& positions) {
  const Operand count = vector.length();
  const Buffer sorted(code, element);
  sorted.reserve(code, count);
  const auto copy = [&](Operand i) {
    sorted.append(code, load_element(code, vector.storage, load_element(code, positions.storage, i).operand));
  };
  ir::is_flat(element) ? code.lane_for(count, copy) : code.serial_for(count, copy);
  return sorted.view(code);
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
  return rearranged(code, element, vector, order);
}

Item sort_by_numbers(Code& code, const Type& element, const Item& vector, NumberOrder order,
                     const std::function<Operand(const Item&)>& key) {
  const Operand count = vector.length();
  Storage numbers = vector.storage;
  if (order.gives_positions) {
    numbers = Storage::packed(order.kind, allocate(code, size_of(order.kind), count));
    const auto store = [&](Operand i) {
      code.store(numbers.address, i, key(load_element(code, vector.storage, i)));
    };
    ir::is_flat(element) ? code.lane_for(count, store) : code.serial_for(count, store);
  }
  const Operand address = code.call(
      Service::sort_numbers,
      {code.arena(), numbers.address, count, numbers.stride, integer(std::bit_cast<std::uint32_t>(order))});
  const Item output = Item::vector(count, Storage::packed(order.output(), address));
  return order.gives_positions ? rearranged(code, element, vector, output) : output;
}

}  // namespace spotweld::compiler::kernel
