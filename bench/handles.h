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
  const char* dtype;  ///< NumPy's name for the type of an element.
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
