#pragma once

#include <spotweld/formats.h>

#include "runtime/formats/input_file.h"

namespace spotweld::formats {

/// Reads `input` to its end. The entries come in the file's order, followed by the mirror images that a
/// symmetry implies. The coordinate form keeps its zeros, and the array form does not.
[[nodiscard]] CooMatrix parse_matrix_market(InputFile& input);

}  // namespace spotweld::formats
