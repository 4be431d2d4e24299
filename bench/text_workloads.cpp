// The benchmarks that are written as IR text.

#include <algorithm>

#include "bench/handles.h"

/// The scalars for one parameter.
struct Argument {
  const std::byte* data;
  std::int64_t length;
  const std::uint8_t* validity;  ///< An Arrow bitmap, if the parameter is nullable.
  std::int64_t chunk_length;     ///< 0 for one chunk.
};

namespace {

struct Call {
  sw::Program program;
  std::vector<sw::Value> arguments;
};

sw::Value view_of(const sw::Type& element, const Argument& given) {
  const sw::ScalarKind kind = element.non_null().scalar();
  const auto part = [&](std::int64_t first, std::int64_t length) {
    const sw::Value scalars =
        sw::Value::view(kind, given.data + first * size_of(kind), length, size_of(kind));
    return element.is_nullable()
               ? sw::Value::with_validity(scalars, sw::Value::bitmap(given.validity, first, length))
               : scalars;
  };
  if (given.chunk_length == 0) return part(0, given.length);
  std::vector<sw::Value> chunks;
  for (std::int64_t first = 0; first < given.length; first += given.chunk_length)
    chunks.push_back(part(first, std::min(given.chunk_length, given.length - first)));
  return sw::Value::chain(element, chunks);
}

}  // namespace

BENCH_API Handle* bench_compile(const Handle* context, const char* text) {
  return guarded([&] { return Handle{context_of(context).compile(text)}; });
}

/// Compiles IR text, and views one vector for each of its parameters.
BENCH_API Handle* bench_bind(const Handle* context, const char* text, const Argument* given) {
  return guarded([&] {
    const sw::Program program = context_of(context).compile(text);
    std::vector<sw::Value> arguments;
    for (const sw::Program::Parameter& parameter : program.parameters())
      arguments.push_back(view_of(parameter.type.element(), given[arguments.size()]));
    return Handle{Call{program, arguments}};
  });
}

BENCH_API Handle* bench_call(const Handle* bound) {
  return guarded([&] {
    const auto& [program, arguments] = std::any_cast<const Call&>(bound->object);
    return columns_of(program.run(arguments)[0]);
  });
}
