#pragma once

// Floats to and from text, which the host's libraries do.
//
//   spotweld_f32_to_text(x) -> bytes          spotweld_text_to_f32(bytes) -> {x, whether it is sound}
//
// The same two take f64s.

#include <spotweld/function.h>

namespace spotweld::ir::ops {

const Functions& float_text_functions();

}  // namespace spotweld::ir::ops
