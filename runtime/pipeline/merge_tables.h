#pragma once

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime {

/// One dictionary from the entries of many, end to end. Its keys are as first seen, and each one's values
/// combine in order. It has no index if it is large.
ir::Value merge_tables(Backend& backend, const ir::BuilderType& builder, const ir::Vector& entries);

}  // namespace spotweld::runtime
