#pragma once

#include "runtime/backend.h"

namespace spotweld::runtime {

/// Gives a dictionary with integer keys a table that is indexed by the key itself, if that is no larger than
/// its hash table. Otherwise gives it back as it is.
ir::Value with_direct_index(Backend& backend, const ir::Value& dictionary, const Type& type);

}  // namespace spotweld::runtime
