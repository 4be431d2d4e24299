// The Arrow field that a type is handed out as, and the origins by which a column keeps the one that it came
// in.
#pragma once

#include <string>

#include "runtime/io/arrow/field.h"

namespace spotweld::arrow {

/// `type`, which `field` is read as, with an origin unless it is handed out as that field anyway. The origin
/// covers the field's own layout and metadata, and its children's names and nullability.
Type with_origin_in(const Type& type, const Field& field);

/// Who reads a result. A batch's schema is fixed before any data is seen, so its offsets are 64 bits wide,
/// and its types say exactly where nulls may be. Elsewhere those depend on the data, so every field allows
/// them.
enum class Audience : bool { values, batches };

/// The field for elements of `type`. Throws if a column in it is unsupported.
Field natural_field(const Type& type, Audience audience, const std::string& name = "");

/// The type of the list as which a dictionary is handed out.
Type entry_list(const Type& dictionary);

}  // namespace spotweld::arrow
