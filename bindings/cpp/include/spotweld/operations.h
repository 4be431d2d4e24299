#pragma once

// Any operation, by its name. docs/operations.md lists them, and the other headers give them C++ types.

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <spotweld/combiner.h>

namespace spotweld {

struct OperationInfo {
  std::string group;
  std::string name;
  std::string signature;  ///< Such as "matvec(matrix, vector)".
  std::string summary;
  std::vector<std::string> sql_names;  ///< Of the SQL functions that call it, without their prefix.
};

SPOTWELD_API std::vector<OperationInfo> operations();

namespace detail {

using Traced = std::function<AnyLazy(const AnyLazy&)>;

struct Passed {
  std::variant<AnyLazy, Traced, AnyCombiner> value;
  std::string_view name;  ///< Of its parameter, unless it goes by position.
};

SPOTWELD_API AnyLazy apply_passed(std::string_view name, std::span<const Passed> arguments);
/// Applies an operation on single values to each position of those operands that are arrays.
SPOTWELD_API AnyLazy apply_elementwise(std::string_view name, const std::vector<AnyLazy>& operands);

/// It refers to `argument`, if that is a function.
template <class T>
Passed passed(const T& argument) {
  if constexpr (LazyValue<T>) {
    return {static_cast<const AnyLazy&>(argument), {}};
  } else if constexpr (std::is_same_v<T, Traced> || std::is_same_v<T, AnyCombiner>) {
    return {argument, {}};
  } else if constexpr (std::is_same_v<T, Combiner>) {
    return {trace_combiner<void>(argument), {}};
  } else if constexpr (std::is_enum_v<T>) {
    return {AnyLazy(Value(static_cast<std::int64_t>(argument))), {}};
  } else if constexpr (std::is_invocable_v<const T&, const AnyLazy&>) {
    return {Traced([&](const AnyLazy& element) -> AnyLazy { return spotweld::lazy(argument(element)); }), {}};
  } else {
    return detail::passed(spotweld::lazy(argument));
  }
}

}  // namespace detail

/// The operation of that name, such as "matvec" or "checkedcast[i32]". An argument is a lazy value, what
/// `lazy` takes, a function of one `AnyLazy`, or a `Combiner`. An option is a number or a string, and not a
/// lazy result.
template <class... Arguments>
AnyLazy apply(std::string_view name, const Arguments&... arguments) {
  return detail::apply_passed(name,
                              std::array<detail::Passed, sizeof...(Arguments)>{detail::passed(arguments)...});
}

}  // namespace spotweld
