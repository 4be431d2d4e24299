#pragma once

#include <cstdint>
#include <vector>

#include <spotweld/context.h>

#include "bindings/cli/inputs/axis.h"
#include "bindings/cli/options/commands.h"

namespace spotweld::cli {

/// The positions on `axis` of the ids that a file lists, in its order. A plain header is skipped, with a
/// notice. An id that is unknown, repeated or ambiguous is an `Error`, with a hint if it belongs to `other`.
[[nodiscard]] std::vector<std::int64_t> read_positions(const IdSource& source, const Axis& axis,
                                                       const Axis& other, const Context& context);

}  // namespace spotweld::cli
