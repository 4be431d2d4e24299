#include "runtime/jobs/zarr_writing.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "ir/analysis/constants.h"
#include "ir/core/build.h"
#include "ir/data/leaves.h"
#include "runtime/jobs/numpy_items.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace fs = std::filesystem;

Type item_at(const fs::path& path) { return zarr::writable_type(array_at(path)); }

}  // namespace

zarr::Workers workers_of(const runtime::Engine& engine) {
  const int threads = engine.options().threads;
  // Where a source's blocks do not line up with the batches, two blocks and a batch are held at once.
  constexpr std::int64_t kBatchesInLimit = 8;
  return {engine.tasks(), threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency()),
          engine.memory().limit() / kBatchesInLimit, &engine.memory()};
}

ir::Chunk packed_scalars(const ir::Expr& numbers, runtime::Engine& engine) {
  if (const ir::Value* held = ir::held_value(numbers)) {
    const std::vector<ir::Chunk>& chunks = held->vector().chunks();
    const ir::Column& column = chunks.front().column;
    if (chunks.size() == 1 && column.is_packed() && column.space == nullptr && column.source == nullptr)
      return chunks.front();
  }
  return engine.evaluate(numbers).vector().chunks().front();
}

zarr::Bytes bytes_in(const ir::Chunk& packed) {
  return {packed.column.data, static_cast<std::size_t>(packed.length * size_of(packed.column.kind))};
}

zarr::Feed feed_of(const fs::path& path, const ir::Expr& given, runtime::Engine& engine) {
  if (!given.type().is_vector() || !ir::is_single(given.type().element().non_null())) {
    io::fail(path,
             fmt::format("the values are {}, but must be a flat array of numbers", given.type().to_string()),
             ErrorCode::type_mismatch);
  }
  const ir::Expr source = repeatable(given, engine);
  const ir::Expr values = to_items(path, source, item_at(path));
  const auto run = [values, &engine](std::int64_t part_length, const zarr::Feed::Take& take) {
    const auto take_part = [&](const ir::Vector& part) {
      take(bytes_in(packed_scalars(ir::input(part, values.type()), engine)));
    };
    const ir::Value* held = ir::held_value(values);
    if (held == nullptr) {
      const zarr::Workers workers = workers_of(engine);
      const std::int64_t width = runtime::flat_size(values.type().element());
      if (workers.spills(part_length * width)) part_length = workers.most_bytes / width + 1;
      return engine.evaluate_in_parts(values, {part_length, take_part});
    }
    const ir::Vector& whole = held->vector();
    for (std::int64_t first = 0; first < whole.length(); first += part_length)
      take_part(whole.slice(first, std::min(part_length, whole.length() - first)));
  };
  const ir::Value* held = ir::held_value(source);
  const std::int64_t length =
      held != nullptr ? held->vector().length() : engine.evaluate(ir::length(source)).integer();
  return {values.type().element(), length, run, reads_in(given)};
}

void write_array(const fs::path& path, const std::vector<zarr::Subscript>& subscripts, const ir::Expr& values,
                 runtime::Engine& engine) {
  const auto assign = [&](const auto&... what) {
    zarr::assign(store_at(path), subscripts, what..., workers_of(engine));
  };
  if (!ir::is_single(values.type().non_null())) return assign(feed_of(path, values, engine));
  const ir::Expr item = to_items(path, values, item_at(path));
  const ir::Value* held = ir::held_value(item);
  assign(item.type(), (held != nullptr ? *held : engine.evaluate(item)).scalar(), reads_in(values));
}

void write_number(const fs::path& path, const std::vector<zarr::Subscript>& subscripts,
                  const ir::ops::Constant& number, runtime::Engine& engine) {
  const Type item = item_at(path);
  write_array(path, subscripts, ir::input(to_item(path, number, item), item), engine);
}

}  // namespace spotweld::jobs
