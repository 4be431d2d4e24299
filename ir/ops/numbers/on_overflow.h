#pragma once

#include <cstdint>

namespace spotweld::ir::ops {

/// What becomes of a result that its type cannot hold.
enum class OnOverflow : std::uint8_t {
  fail,  ///< An `overflow` error that names the operands. A zero divisor is the usual error.
  null,  ///< Null, as for a zero divisor.
};

}  // namespace spotweld::ir::ops
