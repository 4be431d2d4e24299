// The benchmarks on arrays in memory.

#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "bench/handles.h"

namespace {

template <class T>
sw::Array<T> view_on_gpu(const Handle* context, Input<T> input) {
  return context_of(context).view_on_gpu(input.data, input.length);
}

sw::Value evaluate_on_gpu(const Handle* context, const sw::AnyLazy& value) {
  return context_of(context).evaluate({.keep_on_gpu = true}, value);
}

template <class View>
std::vector<sw::Value> arguments_for(const sw::Program& program, const Input<void>* inputs,
                                     const View& view) {
  std::vector<sw::Value> arguments;
  for (const sw::Program::Parameter& parameter : program.parameters())
    arguments.push_back(view(parameter.type.element().scalar(), inputs[arguments.size()]));
  return arguments;
}

Output index_output(const sw::Indices& indices) {
  return {indices.value().data(), indices.value().size(),
          indices.kind() == sw::ScalarKind::i32 ? "int32" : "int64"};
}

void add_columns(const sw::Value& value, std::vector<Output>& outputs) {
  const sw::Type& type = value.type();
  if (type.is_structure()) {
    for (std::int64_t i = 0; i < value.size(); ++i) add_columns(value[i], outputs);
  } else if (type.element().is_structure()) {
    for (std::size_t i = 0; i < type.element().fields().size(); ++i) add_columns(value.column(i), outputs);
  } else {
    outputs.push_back(
        {value.data(), value.size(), type.element() == sw::ScalarKind::f64 ? "float64" : "int64"});
  }
}

Handle columns_of(const sw::Value& result) {
  const sw::Value columns =
      result.type().is_scalar() ? sw::Value::vector(result.type(), {result}) : result.to_host();
  Handle handle{columns};
  add_columns(columns, handle.outputs);
  return handle;
}

Handle arrays_of(const sw::Csr<float>& matrix) {
  return {matrix,
          {index_output(matrix.indptr), index_output(matrix.indices), output(matrix.data, "float32")}};
}

Handle words_of(const sw::Signatures& signatures) {
  return {signatures, {output(signatures.data(), "uint32")}};
}

using Fetch = std::function<Handle()>;

/// A result that waits on the GPU until `bench_fetch` asks for what `read` makes of it.
template <class Read>
Handle kept(const sw::Value& result, const Read& read) {
  if (!result.type().is_scalar() && !result.gpu()) throw std::runtime_error("the result has left the GPU");
  return {Fetch([result, read] { return read(result); })};
}

}  // namespace

BENCH_API const char* bench_error() { return last_error.c_str(); }

BENCH_API void bench_release(const Handle* handle) { delete handle; }

/// Null after the last.
BENCH_API const Output* bench_output(const Handle* result, std::int64_t index) {
  return index < std::ssize(result->outputs) ? &result->outputs[index] : nullptr;
}

BENCH_API Handle* bench_context(std::int64_t threads) {
  return guarded([&] { return Handle{sw::Context({.threads = static_cast<int>(threads)})}; });
}

BENCH_API Handle* bench_reindex(const Handle* context, Ids keys, Ids ids) {
  return guarded([&] {
    const auto positions = evaluate_in(context, sw::reindex(view(keys), view(ids)));
    return Handle{positions, {output(positions, "int64")}};
  });
}

/// `rows`, `columns` and `values` each point to `chunk_count` arrays. A stream gives each chunk once.
BENCH_API Handle* bench_accumulate(const Handle* context, Ids row_ids, Ids column_ids, const Ids* rows,
                                   const Ids* columns, const Floats* values, std::int64_t chunk_count,
                                   bool is_stream) {
  return guarded([&] {
    using IdSpan = std::span<const std::int64_t>;
    std::vector<std::tuple<IdSpan, IdSpan, std::span<const float>>> chunks;
    chunks.reserve(chunk_count);
    for (std::int64_t i = 0; i < chunk_count; ++i) {
      chunks.emplace_back(span_of(rows[i]), span_of(columns[i]), span_of(values[i]));
    }
    const auto next = [&chunks, given = std::size_t{0}]() mutable {
      return given < chunks.size() ? std::optional(chunks[given++]) : std::nullopt;
    };
    return arrays_of(evaluate_in(context, is_stream
                                              ? sw::accumulate(view(row_ids), view(column_ids), next)
                                              : sw::accumulate(view(row_ids), view(column_ids), chunks)));
  });
}

/// With its variables drawn and ranked.
BENCH_API Handle* bench_hasher(std::int64_t dim, std::int64_t samples, std::int64_t seed) {
  return guarded([&] {
    return Handle{
        sw::WeightedMinHash(dim, samples, static_cast<std::uint32_t>(seed)).persist(sw::default_context())};
  });
}

BENCH_API Handle* bench_minhash(const Handle* context, const Handle* hasher, Ids indptr, Ints indices,
                                Floats weights) {
  return guarded([&] {
    const auto& minhash = std::any_cast<const sw::WeightedMinHash&>(hasher->object);
    const auto matrix =
        sw::csr(view(indptr), view(indices), view(weights), {indptr.length - 1, minhash.dim()});
    return words_of(evaluate_in(context, minhash(matrix)));
  });
}

BENCH_API Handle* bench_sign_texts(const Handle* context, Ids offsets, Input<std::uint8_t> bytes,
                                   std::int64_t samples) {
  return guarded([&] {
    const auto texts = sw::segments(view(offsets), view(bytes));
    const sw::SetSignatures signatures = evaluate_in(context, sw::MinHash(samples)(sw::shingles(texts)));
    return Handle{signatures, {output(signatures.data(), "uint32")}};
  });
}

BENCH_API Handle* bench_crop(const Handle* context, Ints offsets, Ints begins, Ints ends, Ints lo, Ints hi) {
  return guarded([&] {
    const auto ranges =
        evaluate_in(context, sw::crop_ranges(view(offsets), view(begins), view(ends), view(lo), view(hi)));
    return Handle{
        ranges, {index_output(ranges.offsets), output(ranges.begins, "int32"), output(ranges.ends, "int32")}};
  });
}

BENCH_API Handle* bench_q6(const Handle* context, Ints days, Doubles discounts, Doubles quantities,
                           Doubles prices) {
  return guarded([&] {
    const auto items = sw::zip(view(days), view(discounts), view(quantities), view(prices));
    const auto chosen = sw::filter(items, [](auto day, auto discount, auto quantity, auto) {
      return day >= 730 && day < 1095 && discount >= 0.05 && discount <= 0.07 && quantity < 24.0;
    });
    const auto revenues =
        sw::map(chosen, [](auto, auto discount, auto, auto price) { return price * discount; });
    const auto total = std::make_shared<double>(evaluate_in(context, sw::sum(revenues)));
    return Handle{total, {{total.get(), 1, "float64"}}};
  });
}

/// Builds a chain with one operation for each of `steps`, and evaluates it in a new context.
BENCH_API Handle* bench_chain(Ids start, Ids steps) {
  return guarded([&] {
    sw::Array<std::int64_t> x = view(start);
    for (const std::int64_t step : span_of(steps))
      x = step % 3 == 0 ? x + step : step % 3 == 1 ? x * step : x ^ step;
    const auto result = sw::Context({.cache = {.on_disk = false}}).evaluate(x);
    return Handle{result, {output(result, "int64")}};
  });
}

/// Runs IR text on one vector of scalars for each parameter. It must give columns of i64 or f64.
BENCH_API Handle* bench_run(const Handle* context, const char* text, const Input<void>* inputs) {
  return guarded([&] {
    const sw::Program program = context_of(context).compile(text);
    const auto view_scalars = [](sw::ScalarKind kind, Input<void> input) {
      return sw::Value::view(kind, input.data, input.length, size_of(kind));
    };
    return columns_of(program.run(arguments_for(program, inputs, view_scalars))[0]);
  });
}

BENCH_API Handle* bench_gpu_context() {
  return guarded([] { return Handle{sw::Context({.device = sw::Device::cuda})}; });
}

BENCH_API std::int64_t bench_bytes_to_gpu(const Handle* context) {
  return context_of(context).statistics().bytes_to_gpu;
}

BENCH_API Handle* bench_compile(const Handle* context, const char* text) {
  return guarded([&] { return Handle{context_of(context).compile(text)}; });
}

/// Copies to the host a result of one of the functions below, whose inputs and results are on the GPU.
BENCH_API Handle* bench_fetch(const Handle* result) {
  return guarded([&] { return std::any_cast<const Fetch&>(result->object)(); });
}

/// As `bench_run`, for what `bench_compile` gives. The result may be a scalar too.
BENCH_API Handle* bench_gpu_run(const Handle* context, const Handle* compiled, const Input<void>* inputs) {
  return guarded([&] {
    const auto& program = std::any_cast<const sw::Program&>(compiled->object);
    const auto view_scalars = [&](sw::ScalarKind kind, Input<void> input) {
      return context_of(context).view_on_gpu(kind, input.data, input.length, size_of(kind));
    };
    return kept(program.run({.keep_on_gpu = true}, arguments_for(program, inputs, view_scalars))[0],
                columns_of);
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
