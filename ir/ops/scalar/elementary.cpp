// Functions of numbers beyond the language's operators, with NumPy's results. A null gives null.

#include "ir/ops/basic/operation.h"
#include "ir/ops/numbers/floored.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/scalar/literals.h"

namespace spotweld::ir::ops {

void declare_elementary(Operations& operations) {
  const auto add_binary = [&](std::string_view signature, std::string_view summary, const Build& build,
                              Role role = Role::peer) {
    operations.add_tree(signature, summary, build).literal_role = role;
  };
  add_binary("floordiv(x, y)", "The quotient rounded down. An integer `y` of 0 gives 0", lifted_floor_divide,
             Role::operand);
  add_binary("floormod(x, y)",
             "What `floordiv` leaves, which has the sign of `y`. An integer `y` of 0 gives 0",
             lifted_floor_modulo, Role::operand);
  add_binary("intpow(x, n)", "An integer's power, which wraps. A negative `n` is an error", integer_power);
  add_binary("copysign(x, y)", "The magnitude of the float `x`, with the sign bit of `y`", copy_sign);
}

}  // namespace spotweld::ir::ops
