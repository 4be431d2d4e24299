#include "compiler/kernel/sort.h"

#include "compiler/kernel/buffer.h"

namespace spotweld::compiler::kernel {
namespace {

constexpr ScalarKind kIndex = ScalarKind::i64;

/// One pass over positions: merges each two neighbouring runs of `width` from `from` into `to`.
void merge_runs(Code& code, Operand from, Operand to, Operand count, Operand width,
                const std::function<Operand(Operand, Operand)>& is_after) {
  const auto run_end = [&](Operand start) {
    return code.binary(ir::BinaryOp::min, code.add(start, width), count);
  };
  const Local start = code.declare(integer(0));
  code.repeat([&] {
    const Operand begin = code.read(start);
    const Operand middle = run_end(begin);
    const Operand end = run_end(middle);
    const Local left = code.declare(begin);
    const Local right = code.declare(middle);
    code.serial_for(code.subtract(end, begin), [&](Operand i) {
      const Operand first = code.read(left);
      const Operand second = code.read(right);
      const Operand has_first = code.less(first, middle);
      const Local takes_second = code.declare(code.negation(has_first));
      code.branch(code.both(has_first, code.less(second, end)), [&] {
        const Operand first_position = code.load(kIndex, from, first);
        code.assign(takes_second, is_after(first_position, code.load(kIndex, from, second)));
      });
      const Operand taken = code.read(takes_second);
      const Operand position = code.load(kIndex, from, code.select(taken, second, first));
      code.store(to, code.add(begin, i), position);
      code.assign(left, code.add(first, code.cast(kIndex, code.negation(taken))));
      code.assign(right, code.add(second, code.cast(kIndex, taken)));
    });
    code.assign(start, end);
    return code.less(end, count);
  });
}

}  // namespace

// It sorts positions, so that elements of any type move only once.
Item sort_vector(Code& code, const Type& element, const Item& vector,
                 const std::function<Operand(const Item&, const Item&)>& is_after) {
  const Operand count = vector.length();
  const Local order = code.declare(allocate(code, size_of(kIndex), count));
  const Local spare = code.declare(allocate(code, size_of(kIndex), count));
  code.lane_for(count, [&](Operand i) { code.store(code.read(order), i, i); });
  const Local width = code.declare(integer(1));
  code.repeat([&] {
    const Operand from = code.read(order);
    const Operand to = code.read(spare);
    merge_runs(code, from, to, count, code.read(width), [&](Operand first, Operand second) {
      const Item left = load_element(code, vector.storage, first);
      return is_after(left, load_element(code, vector.storage, second));
    });
    code.assign(order, to);
    code.assign(spare, from);
    code.assign(width, code.multiply(code.read(width), integer(2)));
    return code.less(code.read(width), count);
  });

  const Buffer sorted(code, element);
  sorted.reserve(code, count);
  const auto copy = [&](Operand i) {
    sorted.append(code, load_element(code, vector.storage, code.load(kIndex, code.read(order), i)));
  };
  ir::is_flat(element) ? code.lane_for(count, copy) : code.serial_for(count, copy);
  return sorted.view(code);
}

}  // namespace spotweld::compiler::kernel
