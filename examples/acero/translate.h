#pragma once

#include <functional>

#include <arrow/compute/expression.h>

#include "handles.h"

namespace example {

/// The type of such values as IR text, such as "f64?".
arrow::Result<std::string> type_text(const arrow::DataType& type, bool is_nullable);

/// A bound expression, for one row. `column` gives that row's value in a column of the schema. What has no
/// counterpart gives `NotImplemented`, so that an engine can fall back on its own operators.
Maybe translate(const arrow::compute::Expression& expression, const std::function<Maybe(int)>& column);

}  // namespace example
