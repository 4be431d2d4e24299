#pragma once

// NumPy's names for element types, such as "<f8".

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <spotweld/type.h>

#include "runtime/io/numpy/numpy_times.h"

namespace spotweld::io {

struct Dtype {
  char letter = 0;
  std::int32_t width = 0;   ///< Positive. In bytes, but in characters for the letter 'U'.
  bool is_swapped = false;  ///< Whether the byte order is the opposite of this machine's.
  std::optional<TimeDtype> time;
};

/// Refuses a name that is not an optional byte order, a letter, a width, and a time's unit.
[[nodiscard]] Dtype parse_dtype(const std::string& file, std::string_view name);

[[nodiscard]] std::optional<ScalarKind> scalar_kind_of(const Dtype& dtype);
/// A scalar, an f16, a timestamp or a duration.
[[nodiscard]] std::optional<Type> item_type_of(const Dtype& dtype);

/// The name of such a type in this machine's byte order.
[[nodiscard]] std::string dtype_name(const Type& item);

/// Throws an error that gives `name` and says in words what it stands for.
[[noreturn]] void refuse_dtype(const std::string& file, std::string_view name);

}  // namespace spotweld::io
