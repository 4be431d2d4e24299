#include "compiler/cuda/radix.h"

#include <algorithm>

#include "compiler/cuda/abi.h"
#include "compiler/cuda/team.h"

namespace spotweld::compiler::cuda {
namespace {

using namespace kernel;
using ir::BinaryOp;

static_assert(kDigits == kThreadsPerBlock, "a thread looks after each digit");

constexpr ScalarKind kCount = ScalarKind::i32;
constexpr std::int64_t kExchangeBytes = 16384;

/// What both kernels begin with.
struct Pass {
  Code code{false, Machine::gpu};
  ArgumentReader arguments{code, {}};
  Team team{code};
  Item pairs;
  Operand shift = arguments.read(ScalarKind::i64).operand;
  Operand mask = arguments.read(ScalarKind::i64).operand;
  Rows run = part_of(code, pairs.length(), team.block(), arguments.read(ScalarKind::i64).operand);

  explicit Pass(const Type& pair) : pairs(arguments.read(Type::vector(pair))) {}

  Operand at(const Storage& column, Operand index) { return load_element(code, column, index).operand; }
  Operand wide_at(const Storage& column, Operand index) {
    return code.cast(ScalarKind::i64, at(column, index));
  }
  void set(const Storage& column, Operand index, Operand x) {
    code.store(column.address, index, code.cast(column.kind, x));
  }

  Operand digit_of(Operand row) {
    return code.both(code.binary(BinaryOp::shift_right, wide_at(pairs.storage.children[0], row), shift),
                     mask);
  }

  /// The place of this block's count of `digit`.
  Operand cell(const Item& counts, Operand digit) {
    const Operand blocks = code.binary(BinaryOp::shift_right, counts.length(), integer(kDigitBits));
    return code.add(code.multiply(digit, blocks), team.block());
  }

  void for_each_digit(const Code::LoopBody& body) const { team.for_each(integer(kDigits), body); }
};

/// Sorts each tile in shared memory, so that the pairs of one digit leave side by side.
class Scatterer : Pass {
 public:
  explicit Scatterer(const Type& pair) : Pass(pair), tile_(radix_tile(pair)) {}

  Kernel lower(const Type& pair) && {
    const Item running = arguments.read(Type::vector(ScalarKind::i64));
    arguments.go_on_to_state();
    const Storage sorted = arguments.read(Type::vector(pair)).storage;
    for_each_digit([&](Operand digit) {
      const Operand place = cell(running, digit);
      code.branch(
          code.equal(place, integer(0)), [&] { set(cursors_, digit, integer(0)); },
          [&] { set(cursors_, digit, at(running.storage, code.subtract(place, integer(1)))); });
    });
    const Operand tiles =
        code.binary(BinaryOp::divide, code.add(run.count, integer(tile_ - 1)), integer(tile_));
    code.serial_for(tiles, [&](Operand number) {
      const Rows part = part_of(code, run.count, number, integer(tile_));
      const Rows tile{code.add(run.first, part.first), part.count};
      rank_within_tasks(tile);
      team.barrier();
      sum_tallies();
      team.barrier();
      offset_tallies();
      team.barrier();
      team.for_each(tile.count, [&](Operand i) {
        const Operand digit = wide_at(digits_, i);
        const Operand place = code.add(wide_at(tallies_, tally(team.member(), digit)), wide_at(places_, i));
        set(places_, i, place);
        set(sorted_digits_, place, digit);
      });
      const std::vector<Storage> targets = columns_of(sorted);
      for (auto target = targets.begin(); const Storage& column : columns_of(pairs.storage))
        move(tile, column, *target++);
    });
    return std::move(code).finish();
  }

 private:
  Operand tally(Operand member, Operand digit) {
    return code.add(code.multiply(member, integer(kDigits)), digit);
  }

  // The loads have a loop to themselves, where nothing makes one wait for another.
  void rank_within_tasks(const Rows& tile) {
    code.lane_for(integer(kDigits),
                  [&](Operand digit) { set(tallies_, tally(team.member(), digit), integer(0)); });
    team.for_each(tile.count, [&](Operand i) { set(digits_, i, digit_of(code.add(tile.first, i))); });
    team.for_each(tile.count, [&](Operand i) {
      set(places_, i,
          code.compute(Opcode::ticket, tallies_.kind,
                       {tallies_.address, tally(team.member(), wide_at(digits_, i))}));
    });
  }

  // Each task's tally of a digit becomes the sum of those before it, and the digits' sizes are scanned by
  // task.
  void sum_tallies() {
    for_each_digit([&](Operand digit) {
      Operand size = constant({kCount, 0});
      for (std::int64_t member = 0; member < kTasksPerBlock; ++member) {
        const Operand own = code.cast(kCount, at(tallies_, tally(integer(member), digit)));
        set(tallies_, tally(integer(member), digit), size);
        size = code.add(size, own);
      }
      const Operand end =
          code.compute(Opcode::scan_lanes, kCount, {size}, static_cast<std::int32_t>(BinaryOp::add));
      set(sizes_, digit, size);
      set(origins_, digit, code.subtract(end, size));
      set(task_sizes_, team.member(), code.compute(Opcode::last_lane, kCount, {end}));
    });
  }

  // Now a tally is a place in the tile, and an origin what to add to that for the place in the result.
  void offset_tallies() {
    const Local earlier = code.declare(integer(0));
    code.serial_for(team.member(),
                    [&](Operand i) { code.accumulate(earlier, BinaryOp::add, wide_at(task_sizes_, i)); });
    for_each_digit([&](Operand digit) {
      const Operand start = code.add(code.read(earlier), at(origins_, digit));
      for (std::int64_t member = 0; member < kTasksPerBlock; ++member) {
        const Operand place = tally(integer(member), digit);
        set(tallies_, place, code.add(wide_at(tallies_, place), start));
      }
      const Operand cursor = at(cursors_, digit);
      set(origins_, digit, code.subtract(cursor, start));
      set(cursors_, digit, code.add(cursor, wide_at(sizes_, digit)));
    });
  }

  void move(const Rows& tile, const Storage& from, const Storage& to) {
    const Storage exchange = Storage::packed(from.kind, exchange_.address);
    team.for_each(tile.count,
                  [&](Operand i) { set(exchange, wide_at(places_, i), at(from, code.add(tile.first, i))); });
    team.barrier();
    team.for_each(tile.count, [&](Operand i) {
      set(to, code.add(at(origins_, wide_at(sorted_digits_, i)), i), at(exchange, i));
    });
    team.barrier();
  }

  std::int64_t tile_;
  Storage cursors_ = team.shared(ScalarKind::i64, kDigits);
  Storage origins_ = team.shared(ScalarKind::i64, kDigits);
  Storage sizes_ = team.shared(kCount, kDigits);
  Storage task_sizes_ = team.shared(kCount, kTasksPerBlock);
  Storage tallies_ = team.shared(ScalarKind::u16, kDigits* kTasksPerBlock);
  Storage digits_ = team.shared(ScalarKind::u8, tile_);
  Storage sorted_digits_ = team.shared(ScalarKind::u8, tile_);
  Storage places_ = team.shared(ScalarKind::u16, tile_);
  Storage exchange_ = team.shared(ScalarKind::u8, kExchangeBytes);
};

}  // namespace

std::int64_t radix_tile(const Type& pair) {
  std::int64_t widest = 4;
  for (const Type& leaf : ir::leaves(pair)) widest = std::max<std::int64_t>(widest, size_of(leaf.scalar()));
  return kExchangeBytes / widest;
}

Kernel lower_radix_count(const Type& pair) {
  Pass pass(pair);
  Code& code = pass.code;
  pass.arguments.go_on_to_state();
  const Item counts = pass.arguments.read(Type::vector(ScalarKind::i64));
  const Storage tallies = pass.team.shared(ScalarKind::u32, kDigits);
  pass.for_each_digit([&](Operand digit) { pass.set(tallies, digit, integer(0)); });
  pass.team.barrier();
  pass.team.for_each(pass.run.count, [&](Operand i) {
    combine_atomically(code, tallies, pass.digit_of(code.add(pass.run.first, i)), BinaryOp::add,
                       constant({tallies.kind, 1}));
  });
  pass.team.barrier();
  pass.for_each_digit([&](Operand digit) {
    const Operand place = pass.cell(counts, digit);
    pass.set(counts.storage, place, pass.at(tallies, digit));
  });
  return std::move(code).finish();
}

Kernel lower_radix_scatter(const Type& pair) { return Scatterer(pair).lower(pair); }

}  // namespace spotweld::compiler::cuda
