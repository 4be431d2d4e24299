// The benchmarks on arrays in memory.

#include <any>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "bench/handles.h"
#include "bench/simulated_cores.h"

namespace {

auto chunks_of(const Ids* rows, const Ids* columns, const Floats* values, std::int64_t count) {
  using IdSpan = std::span<const std::int64_t>;
  std::vector<std::tuple<IdSpan, IdSpan, std::span<const float>>> chunks;
  chunks.reserve(count);
  for (std::int64_t i = 0; i < count; ++i)
    chunks.emplace_back(span_of(rows[i]), span_of(columns[i]), span_of(values[i]));
  return chunks;
}

}  // namespace

BENCH_API const char* bench_error() { return last_error.c_str(); }

BENCH_API void bench_release(const Handle* handle) { delete handle; }

/// Null after the last.
BENCH_API const Output* bench_output(const Handle* result, std::int64_t index) {
  return index < std::ssize(result->outputs) ? &result->outputs[index] : nullptr;
}

BENCH_API Handle* bench_context(int threads, int vector_bits, bool is_fusing, bool uses_disk,
                                int memory_limit, int simulated_cores) {
  return guarded([&] {
    sw::Options options{.threads = threads,
                        .memory_limit = memory_limit,
                        .vector_bits = vector_bits,
                        .cache = {.on_disk = uses_disk}};
    if (simulated_cores > 0) options.scheduler = std::make_shared<SimulatedCores>(simulated_cores);
    if (!is_fusing) {
      options.passes = {"inline-let", "simplify",    "infer-size",    "dead-code",         "hoist-invariants",
                        "cse",        "loop-inputs", "unused-fields", "join-dictionaries", "bounds-check"};
    }
    return Handle{sw::Context(options)};
  });
}

/// By the simulated cores, since the last call.
BENCH_API double bench_seconds_saved() { return std::exchange(SimulatedCores::seconds_saved, 0); }

BENCH_API std::int64_t bench_bytes_spilled(const Handle* context) {
  return context_of(context).statistics().bytes_spilled;
}

BENCH_API Handle* bench_reindex(const Handle* context, Ids keys, Ids ids) {
  return guarded([&] {
    const auto positions = evaluate_in(context, sw::reindex(view(keys), view(ids)));
    return Handle{positions, {output(positions, "i64")}};
  });
}

/// `rows`, `columns` and `values` each point to `chunk_count` arrays. A stream gives each chunk once.
BENCH_API Handle* bench_accumulate(const Handle* context, Ids row_ids, Ids column_ids, const Ids* rows,
                                   const Ids* columns, const Floats* values, std::int64_t chunk_count,
                                   bool is_stream) {
  return guarded([&] {
    const auto chunks = chunks_of(rows, columns, values, chunk_count);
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

/// Signs the rows that are asked for, without their values of `least` or less, and scaled to sum to one.
BENCH_API Handle* bench_pipeline(const Handle* context, Ids row_ids, Ids column_ids, const Ids* rows,
                                 const Ids* columns, const Floats* values, std::int64_t chunk_count,
                                 const Handle* hasher, float least) {
  return guarded([&] {
    const auto chunks = chunks_of(rows, columns, values, chunk_count);
    const auto all = sw::accumulate(view(row_ids), view(column_ids), chunks, {.missing = sw::Missing::drop});
    const auto kept = sw::filter_entries(all, [&](auto value) { return value > least; });
    const auto& minhash = std::any_cast<const sw::WeightedMinHash&>(hasher->object);
    return words_of(evaluate_in(context, minhash(sw::normalize_rows(kept))));
  });
}

BENCH_API Handle* bench_matvec(const Handle* context, Ints indptr, Ints indices, Doubles data,
                               Doubles vector) {
  return guarded([&] {
    const auto matrix = sw::csr(view(indptr), view(indices), view(data), {indptr.length - 1, vector.length});
    const auto product = evaluate_in(context, sw::matvec(matrix, view(vector)));
    return Handle{product, {output(product, "f64")}};
  });
}

BENCH_API Handle* bench_normalize_rows(const Handle* context, Ints indptr, Ints indices, Floats data,
                                       std::int64_t columns) {
  return guarded([&] {
    const auto matrix = sw::csr(view(indptr), view(indices), view(data), {indptr.length - 1, columns});
    return arrays_of(evaluate_in(context, sw::normalize_rows(matrix)));
  });
}

BENCH_API Handle* bench_sign_texts(const Handle* context, Ids offsets, Input<std::uint8_t> bytes,
                                   std::int64_t samples) {
  return guarded([&] {
    const auto texts = sw::segments(view(offsets), view(bytes));
    const sw::SetSignatures signatures = evaluate_in(context, sw::MinHash(samples)(sw::shingles(texts)));
    return Handle{signatures, {output(signatures.data(), "u32")}};
  });
}

BENCH_API Handle* bench_crop(const Handle* context, Ints offsets, Ints begins, Ints ends, Ints lo, Ints hi) {
  return guarded([&] {
    const auto ranges =
        evaluate_in(context, sw::crop_ranges(view(offsets), view(begins), view(ends), view(lo), view(hi)));
    return Handle{ranges,
                  {output(ranges.offsets.value()), output(ranges.begins, "i32"), output(ranges.ends, "i32")}};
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
    return Handle{total, {{total.get(), 1, "f64"}}};
  });
}

BENCH_API Handle* bench_haversine(const Handle* context, Doubles latitudes, Doubles longitudes) {
  return guarded([&] {
    const auto places = sw::zip(view(latitudes), view(longitudes));
    const auto distances = evaluate_in(
        context, sw::map(places, [](auto lat, auto lon) {
          const auto north = sw::sin((lat - 0.7) / 2.0);
          const auto east = sw::sin((lon + 1.3) / 2.0);
          return 12742.0 * sw::asin(sw::sqrt(north * north + 0.76 * sw::cos(lat) * (east * east)));
        }));
    return Handle{distances, {output(distances, "f64")}};
  });
}

/// Compiles `sum(a * b + c)`, unless the context has done so, and calls it so many times.
BENCH_API Handle* bench_small_calls(const Handle* context, Doubles a, Doubles b, Doubles c,
                                    std::int64_t calls) {
  return guarded([&] {
    const sw::Program program = context_of(context).compile(
        "|a: vec[f64], b: vec[f64], c: vec[f64]| sum(map(zip(a, b, c), |x| x.$0 * x.$1 + x.$2))");
    for (std::int64_t call = 1; call < calls; ++call) program(span_of(a), span_of(b), span_of(c));
    return columns_of(program(span_of(a), span_of(b), span_of(c))[0]);
  });
}

/// Builds a chain with one operation for each of `steps`, and evaluates it in a new context.
BENCH_API Handle* bench_chain(Ids start, Ids steps) {
  return guarded([&] {
    sw::Array<std::int64_t> x = view(start);
    for (const std::int64_t step : span_of(steps))
      x = step % 3 == 0 ? x + step : step % 3 == 1 ? x * step : x ^ step;
    const auto result = sw::Context({.cache = {.on_disk = false}}).evaluate(x);
    return Handle{result, {output(result, "i64")}};
  });
}
