#include "ir/interpreter/foreign.h"

#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <utility>

#include <fmt/format.h>

#include "ir/core/c_layout.h"
#include "ir/core/error.h"
#include "ir/core/traverse.h"
#include "ir/data/elements.h"

#ifdef __clang__
#define SPOTWELD_CALLS_ANY_POINTERS [[clang::no_sanitize("function")]]
#else
#define SPOTWELD_CALLS_ANY_POINTERS
#endif

namespace spotweld::ir {
namespace {

template <std::size_t>
using Pointer = void*;

// The function's own pointer types are not known here, and every ABI passes all pointers alike.
template <std::size_t... kIndex>
SPOTWELD_CALLS_ANY_POINTERS void call_with(Function::Address function, void* const* pointers,
                                           std::index_sequence<kIndex...> /*indices*/) {
  reinterpret_cast<void (*)(Pointer<kIndex>...)>(function)(pointers[kIndex]...);
}

template <std::size_t... kCount>
constexpr auto make_callers(std::index_sequence<kCount...> /*counts*/) {
  return std::array{+[](Function::Address function, void* const* pointers) {
    call_with(function, pointers, std::make_index_sequence<kCount + 1>());
  }...};
}

std::string signature(const std::vector<Type>& parameters, const Type& result) {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Type& parameter : parameters) names.push_back(parameter.to_string());
  return fmt::format("({}) -> {}", fmt::join(names, ", "), result.to_string());
}

Expr link(const Expr& expr, const Functions& functions) {
  if (!traits(expr).may_fail) return expr;
  Expr linked = map_children(expr, [&](const Expr& child) { return link(child, functions); });
  const auto* call = linked.as<Extern>();
  if (call == nullptr || call->address != nullptr) return linked;
  const auto found = functions.find(call->name);
  if (found == functions.end()) {
    throw Error(ErrorCode::invalid_program, "cudf",
                "no function '" + call->name + "' is registered in the context's options");
  }
  const Function& function = found->second;
  std::vector<Type> given;
  for (const Expr& argument : call->arguments) given.push_back(argument.type());
  if (given != function.parameters || call->type != function.result) {
    type_error("cudf",
               fmt::format("'{}' is {}, but is called as {}", call->name,
                           signature(function.parameters, function.result), signature(given, call->type)));
  }
  return make(Extern{call->name, call->type, call->arguments, function.address});
}

/// The memory of one call.
class CMemory {
 public:
  std::byte* allocate(const Type& type, std::int64_t count) {
    const std::size_t words = c_layout(type).size * count / sizeof(std::uint64_t) + 1;
    return reinterpret_cast<std::byte*>(blocks_.emplace_back(words).data());
  }

  void write(const Value& value, const Type& type, std::byte* address) {
    if (value.is_scalar()) return value.scalar().store(address);
    const std::vector<std::int64_t> offsets = c_layout(type).offsets;
    const std::vector<Type> children = child_types(type);
    if (value.is_structure()) {
      for (std::size_t i = 0; i < children.size(); ++i)
        write(value.fields()[i], children[i], address + offsets[i]);
      return;
    }
    const Vector& vector = value.vector();
    std::byte* elements = allocate(children[0], vector.length());
    const std::int64_t size = c_layout(children[0]).size;
    for (std::int64_t i = 0; i < vector.length(); ++i) write(vector.at(i), children[0], elements + i * size);
    Scalar::of(std::bit_cast<std::int64_t>(elements)).store(address);
    Scalar::of(vector.length()).store(address + offsets[1]);
  }

 private:
  std::deque<std::vector<std::uint64_t>> blocks_;
};

Value read(const Type& type, const std::byte* address, const Failure& malformed) {
  if (form_of(type) == Form::scalars) return Scalar::load(stored_kind(type), address);
  const std::vector<std::int64_t> offsets = c_layout(type).offsets;
  const std::vector<Type> children = child_types(type);
  std::vector<Value> parts;
  if (form_of(type) == Form::structs) {
    for (const Type& field : children)
      parts.push_back(read(field, address + offsets[parts.size()], malformed));
    return parts;
  }
  const auto* elements = std::bit_cast<const std::byte*>(Scalar::load(ScalarKind::i64, address).bits);
  const auto length = Scalar::load(ScalarKind::i64, address + offsets[1]).as<std::int64_t>();
  if (length < 0 || (length > 0 && elements == nullptr)) raise(malformed, {}, std::nullopt);
  const std::int64_t size = c_layout(children[0]).size;
  for (std::int64_t i = 0; i < length; ++i)
    parts.push_back(read(children[0], elements + i * size, malformed));
  return make_vector(children[0], parts);
}

}  // namespace

void check_functions(const Functions& functions) {
  for (const auto& [name, function] : functions) {
    const std::size_t count = function.parameters.size();
    if (function.address != nullptr && function.pointer_count == count + 1) continue;
    throw Error(ErrorCode::invalid_value, "options",
                fmt::format("'{}' has {} parameter(s), so it must be a function of {} pointer(s)", name,
                            count, count + 1));
  }
}

Lambda link(const Lambda& program, const Functions& functions) {
  return {program.parameters, link(program.body, functions)};
}

void call_with_pointers(Function::Address function, std::span<void* const> pointers) {
  static constexpr auto kCallers = make_callers(std::make_index_sequence<kMostForeignArguments + 1>());
  ensure(function != nullptr, "a call in a program that is not linked");
  kCallers.at(pointers.size() - 1)(function, pointers.data());
}

Value call_foreign(const Extern& call, std::span<const Value> arguments) {
  CMemory memory;
  std::vector<void*> pointers;
  for (const Expr& argument : call.arguments) {
    std::byte* address = memory.allocate(argument.type(), 1);
    memory.write(arguments[pointers.size()], argument.type(), address);
    pointers.push_back(address);
  }
  std::byte* result = memory.allocate(call.type, 1);
  pointers.push_back(result);
  call_with_pointers(call.address, pointers);
  return read(call.type, result, failures::foreign_vector(call.name));
}

}  // namespace spotweld::ir
