// The benchmarks on arrays in a GPU's memory.

#include <functional>
#include <stdexcept>

#include "bench/handles.h"

namespace {

template <class T>
sw::Array<T> view_on_gpu(const Handle* context, Input<T> input) {
  return context_of(context).view_on_gpu(input.data, input.length);
}

sw::Value evaluate_on_gpu(const Handle* context, const sw::AnyLazy& value) {
  return context_of(context).evaluate({.keep_on_gpu = true}, value);
}

using Fetch = std::function<Handle()>;

/// A result that waits on the GPU until `bench_fetch` asks for what `read` makes of it.
template <class Read>
Handle kept(const sw::Value& result, const Read& read) {
  if (!result.type().is_scalar() && !result.gpu()) throw std::runtime_error("the result has left the GPU");
  return {Fetch([result, read] { return read(result); })};
}

}  // namespace

BENCH_API Handle* bench_gpu_context() {
  return guarded([] { return Handle{sw::Context({.device = sw::Device::cuda})}; });
}

BENCH_API std::int64_t bench_bytes_to_gpu(const Handle* context) {
  return context_of(context).statistics().bytes_to_gpu;
}

/// Copies to the host a result of one of the functions below, whose inputs and results are on the GPU.
BENCH_API Handle* bench_fetch(const Handle* result) {
  return guarded([&] { return std::any_cast<const Fetch&>(result->object)(); });
}

/// Runs what `bench_compile` gives on one vector of scalars for each parameter.
BENCH_API Handle* bench_gpu_run(const Handle* context, const Handle* compiled, const Input<void>* inputs) {
  return guarded([&] {
    const auto& program = std::any_cast<const sw::Program&>(compiled->object);
    std::vector<sw::Value> arguments;
    for (const sw::Program::Parameter& parameter : program.parameters()) {
      const sw::ScalarKind kind = parameter.type.element().scalar();
      const auto [data, length] = inputs[arguments.size()];
      arguments.push_back(context_of(context).view_on_gpu(kind, data, length, size_of(kind)));
    }
    return kept(program.run({.keep_on_gpu = true}, arguments)[0], columns_of);
  });
}

BENCH_API Handle* bench_gpu_csr(const Handle* context, Ints rows, Ints columns, Floats values,
                                std::int64_t row_count, std::int64_t column_count, bool sum_duplicates) {
  return guarded([&] {
    const auto matrix = sw::scatter_csr(view_on_gpu(context, rows), view_on_gpu(context, columns),
                                        view_on_gpu(context, values), {row_count, column_count},
                                        {.sum_duplicates = sum_duplicates});
    return kept(evaluate_on_gpu(context, matrix),
                [](const sw::Value& result) { return arrays_of(result.as<sw::Csr<float>>()); });
  });
}

BENCH_API Handle* bench_gpu_hasher(const Handle* context, const Handle* hasher) {
  return guarded([&] {
    return Handle{std::any_cast<const sw::WeightedMinHash&>(hasher->object).persist(context_of(context))};
  });
}

BENCH_API Handle* bench_gpu_minhash(const Handle* context, const Handle* hasher, Ids indptr, Ints indices,
                                    Floats weights) {
  return guarded([&] {
    const auto& minhash = std::any_cast<const sw::WeightedMinHash&>(hasher->object);
    const auto matrix = sw::csr(view_on_gpu(context, indptr), view_on_gpu(context, indices),
                                view_on_gpu(context, weights), {indptr.length - 1, minhash.dim()});
    return kept(evaluate_on_gpu(context, minhash(matrix)),
                [](const sw::Value& result) { return words_of(result.as<sw::Signatures>()); });
  });
}
