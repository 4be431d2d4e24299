#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/bytecode/bytecode.h"

namespace spotweld::runtime::bytecode {
namespace {

using compiler::kernel::Opcode;

// Measured, in nanoseconds: an instruction takes so long, and one more for each lane.
constexpr std::int64_t kInstructionTime = 3;
constexpr std::int64_t kTimeOfTick = 200'000;

/// Leaves the kernel.
struct Exit {
  std::int32_t status;
};

/// A value in each lane.
struct Lanes {
  Word* first;
  std::size_t step;

  Word& operator[](std::size_t lane) const { return first[lane * step]; }
};

/// Bit i stands for lane i.
using Mask = std::uint64_t;

Mask first_lanes(std::size_t count) { return ~Mask{0} >> (64 - count); }

template <class Visit>
void for_each_lane(Mask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<std::size_t>(std::countr_zero(mask)));
}

void write(ScalarKind kind, Word address, Word index, Word value) {
  dispatch(kind, [&](auto zero) {
    std::memcpy(std::bit_cast<void*>(address + index * sizeof zero), &value, sizeof zero);
  });
}

void copy_bytes(void* to, Word from, Word count) {
  if (count > 0) std::memcpy(to, std::bit_cast<const void*>(from), count);
}

class Machine {
 public:
  Machine(Word* registers, const Invocation& invocation, const Tick& tick)
      : registers_(registers), invocation_(invocation), tick_(tick) {}

  void run(const Instructions& block) {
    fuel_ -= (std::ssize(block) + 1) * (kInstructionTime + static_cast<std::int64_t>(count_));
    if (fuel_ < 0) refuel();
    for (const Instruction& each : block) {
      if (each.opcode != Opcode::unary) {
        run(each);
        continue;
      }
      each.loop(at(each.result).first, at(each.x).first, each.x.step, at(each.y).first, each.y.step,
                count_for(each.result));
    }
  }

  void report() { tick_(std::chrono::nanoseconds(kTimeOfTick - std::exchange(fuel_, kTimeOfTick))); }

 private:
  [[nodiscard]] Lanes at(Slot slot) const {
    return {registers_ + slot.offset + lane_ * slot.step, slot.step};
  }
  [[nodiscard]] std::size_t count_for(Slot slot) const { return slot.step == 0 ? 1 : count_; }
  /// What all lanes share happens once.
  [[nodiscard]] Mask mask_for(Slot slot) const { return slot.step == 0 ? 1 : mask_; }

  /// The element of an array of locals at the instruction's index, if it has one.
  [[nodiscard]] Lanes local(Slot slot, const Instruction& access) const {
    Lanes lanes = at(slot);
    if (access.attribute != 0) lanes.first += at(access.y)[0] * (slot.step == 0 ? 1 : lanes_);
    return lanes;
  }

  template <class Holds>
  [[nodiscard]] Mask where(const Holds& holds) const {
    Mask mask = 0;
    for (std::size_t i = 0; i < count_; ++i) mask |= Mask{holds(i)} << i;
    return mask & mask_;
  }

  [[nodiscard]] Mask where_true(Slot condition) const {
    const Lanes x = at(condition);
    if (condition.step == 0) return x[0] != 0 ? mask_ : 0;
    return where([&](std::size_t i) { return x[i] != 0; });
  }

  template <class Value>
  void set(Slot slot, const Value& value) const {
    Word* result = at(slot).first;
    for (std::size_t i = 0, count = count_for(slot); i < count; ++i) result[i] = value(i);
  }

  void set_all(Slot slot, Word value) const { std::fill_n(at(slot).first, count_for(slot), value); }

  void refuel() {
    if (invocation_.task->goes_on(invocation_.task) == 0) leave(compiler::kernel::kStopped);
    report();
  }

  [[noreturn]] static void leave(std::int32_t status) {
    throw Exit{status};  // NOLINT(hicpp-exception-baseclass)
  }

  void run_masked(const Instructions& block, Mask mask) {
    if (mask == 0 || block.empty()) return;
    const Mask outer = std::exchange(mask_, mask);
    run(block);
    mask_ = outer;
  }

  void run(const Instruction& it) {
    const Lanes x = at(it.x);
    const Lanes y = at(it.y);
    // clang-format off
    switch (it.opcode) {
      case Opcode::parameter: return set_all(it.result, std::bit_cast<std::array<Word, 4>>(invocation_).at(it.attribute));
      case Opcode::binary: return call_maths(it);
      case Opcode::select: return set(it.result, [&, z = at(it.z)](std::size_t i) { return x[i] != 0 ? y[i] : z[i]; });
      case Opcode::load: return load(it);
      case Opcode::load_bit: return load_bit(it);
      case Opcode::load_bytes: return for_each_lane(mask_for(it.result), [&](std::size_t i) { copy_bytes(&(at(it.result)[i] = 0), x[i], y[i]); });
      case Opcode::same_memory: return set_all(it.result, std::memcmp(std::bit_cast<void*>(x[0]), std::bit_cast<void*>(y[0]), at(it.z)[0]) == 0 ? 1 : 0);
      case Opcode::copy: return copy_bytes(std::bit_cast<void*>(x[0]), y[0], at(it.z)[0]);
      case Opcode::store: return store(it);
      case Opcode::declare: return declare(it);
      case Opcode::read: return set(it.result, [from = local(it.x, it)](std::size_t i) { return from[i]; });
      case Opcode::assign: return for_each_lane(mask_for(it.result), [&, to = local(it.result, it)](std::size_t i) { to[i] = x[i]; });
      case Opcode::accumulate: return accumulate(it);
      case Opcode::compress: return compress(it);
      case Opcode::first_lane: return set_all(it.result, x[std::countr_zero(mask_)]);
      case Opcode::last_lane: return set_all(it.result, x[std::bit_width(mask_) - 1]);
      case Opcode::middle_lane: return set_all(it.result, x[((mask_ >> (lanes_ / 2)) & 1U) != 0 ? lanes_ / 2 : std::countr_zero(mask_)]);
      case Opcode::all_lanes: return set_all(it.result, where_true(it.x) == mask_ ? 1 : 0);
      case Opcode::active_lanes: return set_all(it.result, std::popcount(where_true(it.x)));
      case Opcode::scan_lanes: return scan(it);
      case Opcode::lane_count: return set_all(it.result, lanes_);
      case Opcode::lane_before: return set(it.result, [&, by = static_cast<std::size_t>(it.attribute)](std::size_t i) { return i < by ? y[i] : x[i - by]; });
      case Opcode::require: return require(where_true(it.x), it);
      case Opcode::bounded: return bounded(it);
      case Opcode::call: return call(it);
      case Opcode::branch: return branch(it);
      case Opcode::serial_for: return serial_for(it);
      case Opcode::lane_for: return lane_for(it);
      case Opcode::repeat: return repeat(it);
      default: return each_lane(it);
    }
    // clang-format on
  }

  void call_maths(const Instruction& it) const {
    const auto address = [&](Slot slot) { return std::bit_cast<Word>(at(slot).first); };
    const std::array<Word, 6> arguments = {address(it.result), address(it.x), it.x.step,
                                           address(it.y),      it.y.step,     count_for(it.result)};
    it.function(arguments.data(), nullptr, nullptr, invocation_.task);
  }

  void load(const Instruction& it) const {
    dispatch(it.kind, [&, to = at(it.result), address = at(it.x), index = at(it.y),
                       stride = at(it.z)]<class T>(T) {
      for_each_lane(mask_for(it.result), [&](std::size_t i) {
        std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value;
        std::memcpy(&value, std::bit_cast<const void*>(address[i] + index[i] * stride[i]), sizeof value);
        to[i] = ir::Scalar::of(static_cast<T>(value)).bits;
      });
    });
  }

  void load_bit(const Instruction& it) const {
    for_each_lane(mask_for(it.result), [to = at(it.result), bit = at(it.x)](std::size_t i) {
      to[i] = (Word{*std::bit_cast<const std::uint8_t*>(bit[i] >> 3U)} >> (bit[i] & 7U)) & 1U;
    });
  }

  void store(const Instruction& it) const {
    for_each_lane(mask_, [&, address = at(it.x), index = at(it.y), x = at(it.z)](std::size_t i) {
      write(it.kind, address[i], index[i], x[i]);
    });
  }

  void declare(const Instruction& it) const {
    Slot element = it.result;
    for (std::int32_t i = 0; i < std::max(it.attribute, 1); ++i) {
      set(element, [x = at(it.x)](std::size_t lane) { return x[lane]; });
      element.offset += element.step == 0 ? 1 : lanes_;
    }
  }

  void accumulate(const Instruction& it) const {
    const Lanes totals = local(it.result, it);
    const Lanes x = at(it.x);
    if (it.attribute == 0 && mask_ == first_lanes(count_))
      return it.loop(totals.first, totals.first, 1, x.first, x.step, count_for(it.result));
    const std::size_t last = (it.attribute == 0 ? lanes_ : it.attribute) - 1;
    for_each_lane(mask_for(it.result),
                  [&](std::size_t i) { it.loop(&totals[i & last], &totals[i & last], 0, &x[i], 0, 1); });
  }

  void compress(const Instruction& it) const {
    const auto& operands = it.operands;
    const std::size_t ways = std::max(it.attribute, 1);
    Word& cursor = at(it.result)[0];
    for (std::size_t column = 0; 2 * column < operands.size(); ++column) {
      const Word address = at(operands[2 * column].first)[0];
      const auto [value, kind] = operands[2 * column + 1];
      Word index = cursor + column % ways;
      for_each_lane(mask_, [&, kind = kind, x = at(value)](std::size_t i) {
        write(kind, address, std::exchange(index, index + ways), x[i]);
      });
    }
    cursor += ways * std::popcount(mask_);
  }

  // In the steps that a CPU's vectors take.
  void scan(const Instruction& it) const {
    set(it.result,
        [&, x = at(it.x)](std::size_t i) { return ((mask_ >> i) & 1U) != 0 ? x[i] : it.identity; });
    Word* totals = at(it.result).first;
    for (std::size_t distance = 1; distance < lanes_; distance *= 2) {
      for (std::size_t i = count_; i-- > 0;)
        it.loop(totals + i, i < distance ? &it.identity : totals + i - distance, 0, totals + i, 0, 1);
    }
  }

  void require(Mask holds, const Instruction& it) const {
    if (holds != mask_) leave(it.attribute + 1);
  }

  void bounded(const Instruction& it) const {
    const Lanes index = at(it.x);
    require(where([&, length = at(it.y)](std::size_t i) { return index[i] < length[i]; }), it);
    set(it.result, [&](std::size_t i) { return index[i]; });
  }

  void call(const Instruction& it) const {
    const auto word = [&](std::size_t i) { return at(it.operands[i].first)[0]; };
    compiler::kernel::TaskHeader* task = invocation_.task;
    set_all(it.result, task->services.at(it.attribute)(task, word(0), word(1), word(2), word(3), word(4)));
  }

  void branch(const Instruction& it) {
    const Mask taken = where_true(it.x);
    run_masked(it.blocks[0], taken);
    run_masked(it.blocks[1], mask_ & ~taken);
  }

  void serial_for(const Instruction& it) {
    const Mask outer = mask_;
    const Lanes count = at(it.x);
    for (std::int64_t i = 0;; ++i) {
      mask_ = where([&](std::size_t lane) { return i < static_cast<std::int64_t>(count[lane]); });
      if (mask_ == 0) break;
      set_all(it.result, i);
      run(it.blocks[0]);
    }
    mask_ = outer;
  }

  void repeat(const Instruction& it) {
    const Mask outer = mask_;
    for (; mask_ != 0; mask_ = where_true(it.x)) run(it.blocks[0]);
    mask_ = outer;
  }

  void use_lanes(std::size_t count) {
    count_ = count;
    mask_ = first_lanes(count);
  }

  void lane_for(const Instruction& it) {
    const auto count = static_cast<std::int64_t>(at(it.x)[0]);
    use_lanes(lanes_ = it.attribute);
    for (const Instruction& total : it.blocks[3]) set_all(total.x, total.identity);
    run(it.blocks[0]);
    for (std::int64_t first = 0; first < count; first += it.attribute) {
      use_lanes(std::min<std::int64_t>(it.attribute, count - first));
      set(it.result, [first](std::size_t i) { return first + i; });
      run(it.blocks[1]);
    }
    use_lanes(lanes_);
    run(it.blocks[2]);
    for (const Instruction& total : it.blocks[3]) {
      Word* own = at(total.x).first;
      for (std::size_t half = lanes_ / 2; half > 0; half /= 2) total.loop(own, own, 1, own + half, 1, half);
      total.loop(at(total.result).first, at(total.result).first, 0, own, 0, 1);
    }
    use_lanes(lanes_ = 1);
  }

  void each_lane(const Instruction& it) {
    const Mask outer = std::exchange(mask_, 1);
    const std::size_t count = std::exchange(count_, 1);
    for_each_lane(outer, [&](std::size_t lane) {
      lane_ = lane;
      run(it.blocks[0]);
    });
    lane_ = 0;
    count_ = count;
    mask_ = outer;
  }

  Word* registers_;
  const Invocation& invocation_;
  const Tick& tick_;
  std::int64_t fuel_ = kTimeOfTick;
  std::size_t lanes_ = 1;  ///< Of the lane loop.
  std::size_t lane_ = 0;   ///< The first that is running. The next two count from it.
  std::size_t count_ = 1;  ///< How many are running, active or not.
  Mask mask_ = 1;          ///< The active ones. It is never empty while an instruction runs.
};

}  // namespace

std::int32_t run(const Bytecode& code, const Invocation& invocation, std::vector<Word>& registers,
                 const Tick& tick) {
  registers.resize(std::max(registers.size(), code.registers));
  std::ranges::copy(code.constants, registers.begin());
  try {
    Machine machine(registers.data(), invocation, tick);
    machine.run(code.body);
    machine.report();
  } catch (const Exit& exit) {
    return exit.status;
  }
  return 0;
}

}  // namespace spotweld::runtime::bytecode
