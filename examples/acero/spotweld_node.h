#pragma once

#include "query.h"

namespace example {

/// Lets plans use the node "spotweld", whose options are a `CompiledQuery`. Call it once.
arrow::Status register_spotweld_node();

}  // namespace example
