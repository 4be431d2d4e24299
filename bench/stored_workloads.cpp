// The benchmarks on files: zarr arrays of float32, and Matrix Market.

#include <memory>

#include <spotweld/matrix_reader.h>
#include <spotweld/zarr.h>

#include "bench/handles.h"

BENCH_API Handle* bench_zarr_read(const Handle* context, const char* path) {
  return guarded([&] {
    const auto values = evaluate_in(context, sw::open_zarr(path).read<float>());
    return Handle{values, {output(values, "f32")}};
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
    return Handle{total, {{total.get(), 1, "f64"}}};
  });
}

BENCH_API Handle* bench_read_matrix(const Handle* context, const char* path) {
  return guarded([&] {
    const sw::CooMatrix matrix = sw::read_matrix(path, context_of(context));
    Handle handle{matrix};
    for (const sw::DenseArray& field : {matrix.rows, matrix.columns, matrix.values})
      handle.outputs.push_back({field.data.get(), field.shape[0], name_of(field.kind).data()});
    return handle;
  });
}
