#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <spotweld/type.h>

namespace spotweld {

/// A function of the host's that programs may call with `cudf`.
///
/// It takes a pointer to each argument, and then one to room for its result. Structs are C structs, and a
/// vector is `struct { T* data; int64_t length; }`. It must not write to its arguments. Its result is copied
/// before the same thread calls again, and never freed.
///
/// It must be pure: threads call it at once, and a call may be repeated, or left out if nothing uses it.
struct Function {
  using Address = void (*)();

  template <class... Pointees>
  Function(void (*function)(Pointees*...), std::vector<Type> parameter_types, Type result_type)
      : address(reinterpret_cast<Address>(function)),
        pointer_count(sizeof...(Pointees)),
        parameters(std::move(parameter_types)),
        result(std::move(result_type)) {}

  Address address;
  std::size_t pointer_count;  ///< One more than there are parameters.
  std::vector<Type> parameters;
  Type result;
};

/// By the names that programs call them.
using Functions = std::map<std::string, Function, std::less<>>;

}  // namespace spotweld
