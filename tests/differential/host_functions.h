#pragma once

#include <spotweld/function.h>

namespace spotweld::testing {

/// What generated programs call with `cudf`. They pass scalars, padded structs and nested vectors both ways.
const Functions& host_functions();

}  // namespace spotweld::testing
