#pragma once

// Where values are: in the host's memory, or a GPU's. Each column has a place of its own.

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime {

/// The first GPU that holds any part of `vector`, or null.
const ir::DeviceSpace* space_of(const ir::Vector& vector);
const ir::DeviceSpace* space_of(const ir::Value& value);
inline bool is_on_gpu(const ir::Value& value) { return space_of(value) != nullptr; }

/// `value` with a copy in `memory` of each column that is on a GPU. A copy keeps its column's stride and
/// whether it is a result. Of nested vectors, only the elements that their offsets span are copied. The bytes
/// are added to `copied`, unless that is null.
ir::Value on_host(const ir::Value& value, const Type& type, const Memory& memory,
                  std::int64_t* copied = nullptr);
/// The same, in a context's memory and statistics.
ir::Value download(const Host& host, const ir::Value& value, const Type& type);

}  // namespace spotweld::runtime
