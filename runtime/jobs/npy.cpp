#include "runtime/jobs/npy.h"

#include <cstring>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include "ir/analysis/constants.h"
#include "ir/data/elements.h"
#include "runtime/graph/inputs.h"
#include "runtime/io/files/input_file.h"
#include "runtime/io/numpy/npy_reader.h"
#include "runtime/io/numpy/npy_writer.h"
#include "runtime/jobs/numpy_items.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

std::int64_t count_at(const ir::Column& counts, std::int64_t index) {
  std::int64_t count = 0;
  std::memcpy(&count, counts.data + index * counts.stride, sizeof count);
  return count;
}

ir::Chunk rescaled(const std::string& name, const ir::Chunk& counts, const io::TimeDtype& dtype) {
  if (dtype.is_native()) return counts;
  const auto copy = std::make_shared<std::vector<std::int64_t>>(counts.length);
  for (std::int64_t i = 0; i < counts.length; ++i) (*copy)[i] = count_at(counts.column, i);
  dtype.rescale(name, *copy);
  return runtime::view_of(*copy, copy);
}

ir::ops::Constant times_of(const std::string& name, const ir::Chunk& counts, const io::TimeDtype& dtype) {
  const ir::Chunk times = rescaled(name, counts, dtype);
  const Type time = dtype.type().value();
  const std::int64_t length = times.length;
  std::int64_t first_null = 0;
  while (first_null < length && count_at(times.column, first_null) != io::kNotATime) ++first_null;
  if (first_null == length) return {ir::Vector(times), Type::vector(time)};
  const auto validity = std::make_shared<std::vector<std::uint8_t>>(length, 1);
  for (std::int64_t i = first_null; i < length; ++i)
    (*validity)[i] = count_at(times.column, i) != io::kNotATime;
  const ir::Chunk valid = runtime::view_of(ScalarKind::boolean, validity->data(), length, validity);
  return {ir::Vector(ir::Chunk{ir::Form::structs, length, {}, {times, valid}}),
          Type::vector(Type::nullable(time))};
}

// The elements of `rows`, whose one length joins `shape`.
ir::Chunk without_axis(const std::string& file, const ir::Chunk& rows, std::vector<std::int64_t>& shape) {
  const std::int64_t extent = rows.length == 0 ? 0 : rows.offset(1) - rows.offset(0);
  for (std::int64_t row = 1; row < rows.length; ++row) {
    if (const std::int64_t length = rows.offset(row + 1) - rows.offset(row); length != extent) {
      io::fail(file, fmt::format("axis {} is ragged: row {} has {} elements, but row 0 has {}", shape.size(),
                                 row, length, extent));
    }
  }
  shape.push_back(extent);
  return rows.children[0].slice(rows.offset(0), rows.length * extent);
}

}  // namespace

ir::ops::Constant from_numpy_times(const std::string& name, const ir::Chunk& counts, std::string_view dtype) {
  const io::Dtype parsed = io::parse_dtype(name, dtype);
  if (!parsed.time || !parsed.time->type()) io::refuse_dtype(name, dtype);
  return times_of(name, counts, *parsed.time);
}

ir::Expr load_npy(const std::filesystem::path& path) {
  return io::naming_memory_failure(path.string(), [&] {
    io::InputFile input(path);
    const auto [dtype, stored] = io::parse_npy_items(input);
    const ir::Chunk flat = runtime::view_of(stored);
    if (!dtype.time)
      return runtime::nested_input(ir::Vector(flat), io::item_type_of(dtype).value(), stored.shape);
    const auto [times, type] = times_of(input.name(), flat, *dtype.time);
    return runtime::nested_input(times.vector(), type.element(), stored.shape);
  });
}

void save_npy(const std::filesystem::path& path, const ir::Expr& values, runtime::Engine& engine) {
  Type element = values.type();
  while (element.is_vector()) element = Type(element.element());
  const Type item = item_for(path, element);

  const ir::Value whole = engine.evaluate(values);
  std::vector<std::int64_t> shape;
  if (values.type().is_vector()) shape.push_back(whole.vector().length());
  ir::Chunk flat = (shape.empty() ? ir::make_vector(element, {whole}) : whole.vector()).chunks().front();
  while (flat.form == ir::Form::vectors) flat = without_axis(path, flat, shape);

  const ir::Expr items = to_items(path, ir::input(ir::Vector(flat), Type::vector(element)), item);
  if (ir::held_value(items) == nullptr) flat = engine.evaluate(items).vector().chunks().front();
  io::write_npy_items(path, item, {flat.column.kind, shape, {std::shared_ptr<void>(), flat.column.data}});
}

}  // namespace spotweld::jobs
