#include <cstring>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include <spotweld/inputs.h>
#include <spotweld/npy.h>

#include "bindings/cpp/files/numpy_items.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/files/input_file.h"
#include "runtime/io/numpy/npy_reader.h"
#include "runtime/io/numpy/npy_writer.h"
#include "runtime/system/file_error.h"

namespace spotweld {
namespace {

using io::kNotATime;

std::int64_t count_at(const ir::Column& counts, std::int64_t index) {
  std::int64_t count = 0;
  std::memcpy(&count, counts.data + index * counts.stride, sizeof count);
  return count;
}

const ir::Column& column_of(const Value& vector) {
  return detail::unwrap(vector).vector().chunks().front().column;
}

Value rescaled(const std::string& name, const Value& counts, const io::TimeDtype& dtype) {
  if (dtype.is_native()) return counts;
  const ir::Column& column = column_of(counts);
  const auto copy = std::make_shared<std::vector<std::int64_t>>(counts.size());
  for (std::int64_t i = 0; i < std::ssize(*copy); ++i) (*copy)[i] = count_at(column, i);
  dtype.rescale(name, *copy);
  return Value::view(ScalarKind::i64, copy->data(), std::ssize(*copy), sizeof(std::int64_t), copy);
}

Value times_of(const std::string& name, const Value& counts, const io::TimeDtype& dtype) {
  const Value times = Value::from_storage(dtype.type().value(), rescaled(name, counts, dtype));
  const ir::Column& column = column_of(times);
  const std::int64_t length = times.size();
  std::int64_t first_null = 0;
  while (first_null < length && count_at(column, first_null) != kNotATime) ++first_null;
  if (first_null == length) return times;
  const auto validity = std::make_shared<std::vector<std::uint8_t>>(length, 1);
  for (std::int64_t i = first_null; i < length; ++i) (*validity)[i] = count_at(column, i) != kNotATime;
  return Value::with_validity(times, Value::view(ScalarKind::boolean, validity->data(), length, 1, validity));
}

Value flat_view(const DenseArray& array) {
  std::int64_t count = 1;
  for (const std::int64_t extent : array.shape) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count))
      throw Error(ErrorCode::invalid_value, "share", "the array's shape is negative or too large");
  }
  return Value::view(array.kind, array.data.get(), count, size_of(array.kind), array.data);
}

AnyLazy with_shape(const Value& flat, const std::vector<std::int64_t>& shape) {
  if (shape.empty()) return AnyLazy(flat[0]);
  // How many elements there are at each depth.
  std::vector<std::int64_t> counts = {1};
  for (const std::int64_t extent : shape) counts.push_back(counts.back() * extent);
  ir::Expr nested = detail::unwrap(AnyLazy(flat));
  for (std::size_t depth = shape.size() - 1; depth > 0; --depth) {
    const ir::Expr extent = detail::scalar_input(shape[depth]);
    const ir::Expr offsets = ir::ops::map(ir::range(detail::scalar_input(counts[depth]) + 1),
                                          [&](const ir::Expr& i) { return i * extent; });
    nested = ir::segments(offsets, nested);
  }
  return detail::wrap(nested);
}

// The elements of `rows`, whose one length joins `shape`.
Value flattened(const std::string& file, const Value& rows, std::vector<std::int64_t>& shape) {
  const Indices offsets(rows.offsets());
  const std::int64_t count = rows.size();
  const std::int64_t extent = count == 0 ? 0 : offsets[1] - offsets[0];
  for (std::int64_t row = 1; row < count; ++row) {
    if (const std::int64_t length = offsets[row + 1] - offsets[row]; length != extent) {
      io::fail(file, fmt::format("axis {} is ragged: row {} has {} elements, but row 0 has {}", shape.size(),
                                 row, length, extent));
    }
  }
  shape.push_back(extent);
  const Value all = rows.elements();
  return detail::wrap(detail::unwrap(all).vector().slice(offsets[0], count * extent), all.type());
}

}  // namespace

Value detail::from_numpy_times(const std::string& name, const Value& counts, std::string_view dtype) {
  const io::Dtype parsed = io::parse_dtype(name, dtype);
  if (!parsed.time || !parsed.time->type()) io::refuse_dtype(name, dtype);
  return times_of(name, counts, *parsed.time);
}

AnyLazy share(const DenseArray& array) { return with_shape(flat_view(array), array.shape); }

AnyLazy load_npy(const std::filesystem::path& path) {
  return io::naming_memory_failure(path.string(), [&] {
    io::InputFile input(path);
    const auto [dtype, stored] = io::parse_npy_items(input);
    const Value flat = flat_view(stored);
    return with_shape(dtype.time ? times_of(input.name(), flat, *dtype.time)
                                 : Value::from_storage(io::item_type_of(dtype).value(), flat),
                      stored.shape);
  });
}

void save_npy(const std::filesystem::path& path, const AnyLazy& values, const Context& context) {
  Type innermost = values.type();
  while (innermost.is_vector()) innermost = Type(innermost.element());
  const Type item = detail::item_for(path, innermost);

  const Value whole = context.evaluate(values).to_host();
  std::vector<std::int64_t> shape;
  if (whole.type().is_vector()) shape.push_back(whole.size());
  Value flat = whole.type().is_vector() ? whole : Value::vector(whole.type(), {whole});
  while (flat.type().element().is_vector()) flat = flattened(path, flat, shape);

  if (const AnyLazy items = detail::to_items(path, AnyLazy(flat), item); !detail::held_data(items))
    flat = context.evaluate(items).to_host();
  const Value stored = flat.storage();
  io::write_npy_items(path, item,
                      {stored.type().element().scalar(), shape, {std::shared_ptr<void>(), stored.data()}});
}

}  // namespace spotweld
