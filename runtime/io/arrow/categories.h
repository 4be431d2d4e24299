// The categories of ordered dictionaries, which only their arrays tell.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/io/arrow/field.h"

namespace spotweld::arrow {

/// The text of each value in the dictionary of an array of `field`, as a `type`. A null has none.
std::vector<std::optional<std::string>> dictionary_texts(const Field& field, const ArrowArray& dictionary,
                                                         const Type& type);

/// The category type of `arrays`, whose dictionaries hold `values`. It is unsupported unless one dictionary
/// gives the order of them all.
Type category_type(const Field& field, std::span<const ArrowArray* const> arrays, const Type& values,
                   const std::string& place);

}  // namespace spotweld::arrow
