#pragma once

// Data in and out through Arrow's C data and stream interfaces. Arrow's own headers define the structs, and
// so does <spotweld/c_api.h>. docs/arrow.md has the table of types.

#include <optional>

#include <spotweld/lazy.h>

struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

namespace spotweld {

/// The type of an array's elements, nullable wherever the schema says so.
[[nodiscard]] SPOTWELD_API Type arrow_type(const ArrowSchema& schema);

/// A lazy vector that reads `array` in place. It takes the array over, and releases it when the last value
/// that needs it is gone, or at once if it throws.
///
/// By default its elements are nullable only where the array has nulls. An `element` type decides that
/// instead, and with field names picks those of a struct's children. A null where it allows none is an error.
[[nodiscard]] SPOTWELD_API AnyLazy from_arrow(const ArrowSchema& schema, ArrowArray* array,
                                              const std::optional<Type>& element = std::nullopt);
/// The same for all the arrays of a stream, end to end. It reads the stream now, and releases it.
[[nodiscard]] SPOTWELD_API AnyLazy from_arrow(ArrowArrayStream* stream,
                                              const std::optional<Type>& element = std::nullopt);
/// The same for a stream of any size. It reads only the schema now, which decides what is nullable. The first
/// evaluation that needs the arrays reads them all, and spills what the context's memory should not hold.
/// Later ones see the same elements. A stream with an ordered dictionary is read now, unless `element` has
/// its categories.
[[nodiscard]] SPOTWELD_API AnyLazy from_arrow_deferred(ArrowArrayStream* stream,
                                                       const std::optional<Type>& element = std::nullopt);

/// Shares a vector as an array of its elements, a dictionary as one of its entries, and any other value as an
/// array of length 1. Only what Arrow stores otherwise is copied, such as bools and decimals.
///
/// With `wanted`, values are converted to its types, in the default context. One that would change is an
/// error. The schema and the array that it gives are the caller's to release. Either pointer may be null.
SPOTWELD_API void to_arrow(const Value& value, ArrowSchema* schema, ArrowArray* array,
                           const ArrowSchema* wanted = nullptr);
/// The same as a stream, with an array for each of the vector's chunks.
SPOTWELD_API void to_arrow(const Value& value, ArrowArrayStream* stream, const ArrowSchema* wanted = nullptr);

}  // namespace spotweld
