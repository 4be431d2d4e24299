#pragma once

// Handing values to other code, as bytes or as a function's arguments.

#include <cstdint>
#include <string_view>
#include <vector>

#include <spotweld/lazy.h>

namespace spotweld {

/// The whole of `value` in Weld's packed form, which does not record its type.
SPOTWELD_API Array<std::int8_t> serialize(const AnyLazy& value);

/// From an array of 8-bit integers. Bytes that `serialize` could not have given for `type` are an error.
SPOTWELD_API AnyLazy deserialize(const Type& type, const AnyLazy& bytes);

template <class T>
Lazy<T> deserialize(const AnyLazy& bytes) {
  return Lazy<T>(deserialize(Codec<T>::type(), bytes));
}

/// Calls what `Options::functions` has under `name` in the context that evaluates it, where its types must be
/// the same as here. An array is passed whole. See function.h.
SPOTWELD_API AnyLazy call(const Type& result, std::string_view name, const std::vector<AnyLazy>& arguments);

template <class Result, class... Arguments>
Lazy<Result> call(std::string_view name, const Arguments&... arguments) {
  return Lazy<Result>(spotweld::call(Codec<Result>::type(), name, std::vector<AnyLazy>{lazy(arguments)...}));
}

}  // namespace spotweld
