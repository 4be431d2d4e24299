#pragma once

// Handing a value on the host out as Arrow's array or stream. <spotweld/arrow.h> has the contracts.

#include "runtime/io/arrow/export.h"

namespace spotweld::arrow {

struct ExportRequest {
  ir::Value value;
  Type type;
  const ArrowSchema* wanted;  ///< Null for the field that is natural for the type.
  Export::Evaluate evaluate;
};

/// Either of `schema` and `array` may be null.
void export_array(const ExportRequest& request, ArrowSchema* schema, ArrowArray* array);

/// The stream has an array for each chunk.
void export_stream(const ExportRequest& request, ArrowArrayStream* stream);

}  // namespace spotweld::arrow
