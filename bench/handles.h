#pragma once

// What Spotweld's side of each benchmark is made of: C functions over the caller's memory, which library.py
// calls.
//
// A function that gives a pointer gives null on failure, and `bench_error` then says why. `bench_release`
// frees what any of them gives.

#include <any>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include <spotweld/spotweld.h>

#define BENCH_API extern "C" __attribute__((visibility("default")))

namespace sw = spotweld;

template <class T>
struct Input {
  const T* data;
  std::int64_t length;
};

using Ids = Input<std::int64_t>;
using Ints = Input<std::int32_t>;
using Floats = Input<float>;
using Doubles = Input<double>;

struct Output {
  const void* data;
  std::int64_t length;
  const char* dtype;  ///< The IR's name for the type of an element.
};

/// A context, a program, a hasher, or a result and the arrays in it.
struct Handle {
  std::any object;
  std::vector<Output> outputs;
};

inline thread_local std::string last_error;

template <class Function>
Handle* guarded(const Function& function) {
  try {
    return new Handle(function());
  } catch (const std::exception& error) {
    last_error = error.what();
    return nullptr;
  }
}

template <class T>
std::span<const T> span_of(Input<T> input) {
  return {input.data, static_cast<std::size_t>(input.length)};
}

template <class T>
sw::Array<T> view(Input<T> input) {
  return sw::view(span_of(input));
}

inline const sw::Context& context_of(const Handle* context) {
  return std::any_cast<const sw::Context&>(context->object);
}

template <class L>
auto evaluate_in(const Handle* context, const L& value) {
  return context_of(context).evaluate(value);
}

template <class Range>
Output output(const Range& range, const char* dtype) {
  return {range.data(), static_cast<std::int64_t>(range.size()), dtype};
}

inline Output output(const sw::Value& scalars) {
  return {scalars.data(), scalars.size(), name_of(scalars.type().element().scalar()).data()};
}

inline void add_columns(const sw::Value& value, std::vector<Output>& outputs) {
  const sw::Type& type = value.type();
  if (type.is_structure()) {
    for (std::int64_t i = 0; i < value.size(); ++i) add_columns(value[i], outputs);
  } else if (type.element().is_structure()) {
    for (std::size_t i = 0; i < type.element().fields().size(); ++i) add_columns(value.column(i), outputs);
  } else {
    outputs.push_back(output(value));
  }
}

/// A scalar gives a column of one.
inline Handle columns_of(const sw::Value& result) {
  const sw::Value columns =
      result.type().is_scalar() ? sw::Value::vector(result.type(), {result}) : result.to_host();
  Handle handle{columns};
  add_columns(columns, handle.outputs);
  return handle;
}

inline Handle arrays_of(const sw::Csr<float>& matrix) {
  return {matrix,
          {output(matrix.indptr.value()), output(matrix.indices.value()), output(matrix.data, "f32")}};
}

inline Handle words_of(const sw::Signatures& signatures) {
  return {signatures, {output(signatures.data(), "u32")}};
}
