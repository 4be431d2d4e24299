// Writing to an array, and changing its shape.

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include <spotweld/parts.h>
#include <spotweld/sequences.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/numpy_items.h"
#include "bindings/cpp/files/zarr_access.h"

namespace spotweld {

namespace fs = std::filesystem;
namespace zarr = io::zarr;

namespace {

Type item_at(const fs::path& path) { return zarr::writable_type(zarr::load_array(detail::store_at(path))); }

}  // namespace

zarr::Feed detail::feed_of(const fs::path& path, const AnyLazy& given, const Context& context) {
  if (!given.type().is_vector() || !ir::is_single(given.type().element().non_null())) {
    io::fail(path,
             fmt::format("the values are {}, but must be a flat array of numbers", given.type().to_string()),
             ErrorCode::type_mismatch);
  }
  const AnyLazy source = repeatable(given, context);
  const AnyLazy values = to_items(path, source, item_at(path));
  const auto run = [=](std::int64_t part_length, const zarr::Feed::Take& take) {
    const std::optional<Value> held = detail::held_data(values);
    const auto take_part = [&](const Value& part) { take(detail::bytes_in(detail::packed(part, context))); };
    if (!held) return detail::for_each_part(values, part_length, take_part, context);
    const ir::Vector& whole = detail::unwrap(*held).vector();
    for (std::int64_t first = 0; first < whole.length(); first += part_length)
      take_part(
          detail::wrap(whole.slice(first, std::min(part_length, whole.length() - first)), values.type()));
  };
  const std::optional<Value> held = detail::held_data(source);
  return {values.type().element(), held ? held->size() : context.evaluate(spotweld::size(source)), run,
          reads_in(given)};
}

void detail::check_writable(const fs::path& path, ZarrMode mode) {
  if (mode == ZarrMode::read)
    io::fail(path, "it was opened for reading\n  hint: open it with ZarrMode::read_write", ErrorCode::io);
}

zarr::Workers detail::workers_of(const Context& context) {
  const int threads = context.options().threads;
  return {tasks_of(context), threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency())};
}

Value detail::packed(const Value& numbers, const Context& context) {
  const std::vector<ir::Chunk>& chunks = unwrap(numbers).vector().chunks();
  const ir::Column& column = chunks.front().column;
  const bool is_ready =
      chunks.size() == 1 && column.is_packed() && column.space == nullptr && column.source == nullptr;
  return is_ready ? numbers : context.evaluate(AnyLazy(numbers)).to_host();
}

zarr::Bytes detail::bytes_in(const Value& numbers) {
  const ir::Chunk& chunk = unwrap(numbers).vector().chunks().front();
  return {chunk.column.data, static_cast<std::size_t>(chunk.length * size_of(chunk.column.kind))};
}

void ZarrArray::write(const Selection& selection, const AnyLazy& values, const Context& context) const {
  detail::check_writable(path_, mode_);
  const auto assign = [&](const auto&... what) {
    zarr::assign(detail::store_at(path_), detail::subscripts_of(selection), what...,
                 detail::workers_of(context));
  };
  if (!ir::is_single(values.type().non_null())) return assign(detail::feed_of(path_, values, context));
  const AnyLazy item = detail::to_items(path_, values, item_at(path_));
  const std::optional<Value> held = detail::held_data(item);
  assign(item.type(), detail::unwrap(held ? *held : context.evaluate(item)).scalar(),
         detail::reads_in(values));
}

void ZarrArray::write_number(const Selection& selection, const Value& number, const Context& context) const {
  write(selection, AnyLazy(detail::to_item(path_, number, item_at(path_))), context);
}

std::int64_t ZarrArray::append(const AnyLazy& values, std::int64_t axis, const Context& context) const {
  detail::check_writable(path_, mode_);
  return zarr::append(detail::store_at(path_), axis, detail::feed_of(path_, values, context),
                      detail::workers_of(context));
}

std::int64_t ZarrArray::append_block(const AnyLazy& values, const std::vector<std::int64_t>& shape,
                                     std::int64_t axis, const Context& context) const {
  detail::check_writable(path_, mode_);
  return zarr::append(detail::store_at(path_), axis, detail::feed_of(path_, values, context),
                      detail::workers_of(context), shape);
}

void ZarrArray::resize(const std::vector<std::int64_t>& shape, const Context& context) const {
  detail::check_writable(path_, mode_);
  zarr::resize(detail::store_at(path_), shape, detail::workers_of(context));
}

}  // namespace spotweld
