#include "compiler/cuda/table.h"

#include "compiler/cuda/team.h"
#include "compiler/kernel/lowering/key.h"

namespace spotweld::compiler::cuda {

using namespace kernel;

// No thread waits for another. A slot goes to whoever claims it first, and from then on names only rows with
// that key, so a stale read of it is as good as a fresh one. Keys are compared, since its hash may not be
// there yet.
Kernel lower_table(const Type& key, const Layout& layout) {
  constexpr ScalarKind kWord = ScalarKind::u64;
  Code code(false, Machine::gpu);
  ArgumentReader arguments(code, layout);
  const Item keys = arguments.read(Type::vector(key));
  const Operand task = Team(code).task();
  const Rows rows = part_of(code, keys.length(), task, arguments.read(ScalarKind::i64).operand);
  const Operand probe_limit = arguments.read(ScalarKind::i64).operand;
  arguments.go_on_to_state();
  const Item slots = arguments.read(Type::vector(kWord));
  const Operand last = code.subtract(slots.length(), integer(2));
  code.lane_for(rows.count, [&](Operand i) {
    const Operand row = code.add(rows.first, i);
    const Operand own = code.cast(kWord, code.add(row, integer(1)));
    const Key sought(code, load_element(code, keys.storage, row));
    const Local tries = code.declare(integer(0));
    code.repeat([&] {
      const Operand tried = code.read(tries);
      code.require(code.less(tried, probe_limit), {ErrorCode::internal, "dictionary", "its table is full"},
                   {});
      code.assign(tries, code.add(tried, integer(1)));
      const Operand slot = code.add(code.cast(ScalarKind::i64, sought.hash()), tried);
      const Operand hash_at = code.both(code.add(slot, slot), last);
      const Operand occupant_at = code.add(hash_at, integer(1));
      const Local occupant = code.declare(load_element(code, slots.storage, occupant_at).operand);
      const auto is_free = [&] { return code.equal(code.read(occupant), constant({kWord, 0})); };
      code.branch(is_free(), [&] {
        code.assign(occupant, code.compute(Opcode::claim, kWord, {slots.storage.address, occupant_at, own}));
      });
      const Local is_home = code.declare(is_free());
      code.branch(
          code.read(is_home), [&] { code.store(slots.storage.address, hash_at, sought.hash()); },
          [&] {
            const Operand other = code.subtract(code.cast(ScalarKind::i64, code.read(occupant)), integer(1));
            code.assign(is_home, sought.equals(code, load_element(code, keys.storage, other)));
            code.branch(code.both(code.read(is_home), code.less(row, other)), [&] {
              combine_atomically(code, slots.storage, occupant_at, ir::BinaryOp::min, own);
            });
          });
      return code.negation(code.read(is_home));
    });
  });
  return std::move(code).finish();
}

}  // namespace spotweld::compiler::cuda
