// The benchmarks on zarr arrays of float32.

#include <memory>

#include <spotweld/zarr.h>

#include "bench/handles.h"

BENCH_API Handle* bench_zarr_read(const Handle* context, const char* path) {
  return guarded([&] {
    const auto values = evaluate_in(context, sw::open_zarr(path).read<float>());
    return Handle{values, {output(values, "float32")}};
  });
}

BENCH_API Handle* bench_zarr_write(const Handle* context, const char* path, Floats values) {
  return guarded([&] {
    sw::open_zarr(path, sw::ZarrMode::read_write).write({}, view(values), context_of(context));
    return Handle();
  });
}

BENCH_API Handle* bench_zarr_sum(const Handle* context, const char* path) {
  return guarded([&] {
    const auto values = sw::cast<double>(sw::open_zarr(path).read<float>());
    const auto total = std::make_shared<double>(evaluate_in(context, sw::sum(values)));
    return Handle{total, {{total.get(), 1, "float64"}}};
  });
}
