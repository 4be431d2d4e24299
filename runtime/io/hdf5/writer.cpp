#include "runtime/io/hdf5/writer.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "ir/interpreter/watch.h"
#include "runtime/io/files/fault.h"
#include "runtime/io/hdf5/filters.h"
#include "runtime/system/file_error.h"
#include "runtime/system/sync.h"

namespace spotweld::io::hdf5 {
namespace {

constexpr std::string_view kWrite = "write";

// Items as the library takes them. It borrows their strings.
struct Records {
  Handle type;
  std::vector<std::byte> bytes;
};

Records records_of(const std::vector<Column>& columns, std::int64_t count) {
  std::vector<Handle> types;
  std::size_t size = 0;
  for (const Column& column : columns) size += H5Tget_size(types.emplace_back(datatype_of(column.type)));
  const bool is_compound = !columns.front().name.empty();
  // The library takes no null buffer, even for nothing.
  Records records{Handle(is_compound ? H5Tcreate(H5T_COMPOUND, size) : H5Tcopy(types.front()), kWrite),
                  std::vector<std::byte>(count * size + 1)};
  for (std::size_t field = 0, offset = 0; field < columns.size(); ++field) {
    if (is_compound)
      checked(H5Tinsert(records.type, columns[field].name.c_str(), offset, types[field]), kWrite);
    const std::size_t width = H5Tget_size(types[field]);
    const auto* texts = std::get_if<0>(&columns[field].items);
    for (std::int64_t i = 0; i < count; ++i) {
      std::byte* const to = &records.bytes[i * size + offset];
      if (texts == nullptr) {
        std::memcpy(to, &std::get<1>(columns[field].items)[i * width], width);
        continue;
      }
      const char* const text = (*texts)[i].c_str();
      if (std::strlen(text) != (*texts)[i].size())
        throw Fault(fmt::format("string {}, {}, has a zero byte, which HDF5 cannot hold", i, excerpt(text)));
      std::memcpy(to, static_cast<const void*>(&text), width);
    }
    offset += width;
  }
  return records;
}

template <class T>
Column number_column(const nlohmann::json& list) {
  std::vector<std::byte> bytes(list.size() * sizeof(T));
  for (std::size_t i = 0; i < list.size(); ++i) {
    const T number = list[i].get<T>();
    std::memcpy(&bytes[i * sizeof(T)], &number, sizeof(T));
  }
  return {"", kind_of<T>, std::move(bytes)};
}

Column column_of(const std::string& name, const nlohmann::json& list) {
  const auto are_all = [&](bool (nlohmann::json::*is)() const noexcept) {
    return std::all_of(list.begin(), list.end(), std::mem_fn(is));
  };
  if (are_all(&nlohmann::json::is_string)) return {"", Type::string(), list.get<std::vector<std::string>>()};
  if (are_all(&nlohmann::json::is_boolean)) return number_column<bool>(list);
  if (are_all(&nlohmann::json::is_number_integer)) return number_column<std::int64_t>(list);
  if (are_all(&nlohmann::json::is_number)) return number_column<double>(list);
  throw Fault("HDF5 cannot hold the attribute " + excerpt(name), ErrorCode::unsupported);
}

void set_attributes(hid_t owner, const nlohmann::json& attributes) {
  for (const auto& [name, value] : attributes.items()) {
    const Extents shape = value.is_array() ? Extents{std::ssize(value)} : Extents();
    const std::vector columns = {column_of(name, value.is_array() ? value : nlohmann::json::array({value}))};
    const Records records = records_of(columns, zarr::volume_of(shape));
    const Handle attribute(
        H5Acreate2(owner, name.c_str(), records.type, space_of(shape), H5P_DEFAULT, H5P_DEFAULT), kWrite);
    checked(H5Awrite(attribute, records.type, records.bytes.data()), kWrite);
  }
}

Handle utf8_link() {
  Handle properties(H5Pcreate(H5P_LINK_CREATE), kWrite);
  checked(H5Pset_char_encoding(properties, H5T_CSET_UTF8), kWrite);
  return properties;
}

}  // namespace

template <class Work>
auto Writer::naming(const std::string& path, const Work& work) const {
  try {
    return work();
  } catch (const Fault& raised) {
    // A write that failed is the cause of whatever fails later.
    const Fault fault = storage_ ? storage_->failure().value_or(raised) : raised;
    fail(path.empty() || fault.code == ErrorCode::io ? name_ : name_ + '/' + path, fault.what(), fault.code);
  }
}

Writer::Writer(const std::filesystem::path& path, std::optional<int> level)
    : name_(path), level_(level), output_(path, OutputFile::Access::seekable) {
  naming("", [&] { storage_.emplace(output_.descriptor(), std::nullopt); });
}

void Writer::add_group(const std::string& path, const nlohmann::json& attributes) {
  naming(path, [&] {
    const LibraryLock lock;
    if (path.empty()) return set_attributes(storage_->file(), attributes);
    const Handle properties(H5Pcreate(H5P_GROUP_CREATE), kWrite);
    // Only a header that keeps the order of its attributes can have one of more than 64 KiB.
    checked(H5Pset_attr_creation_order(properties, H5P_CRT_ORDER_TRACKED), kWrite);
    set_attributes(
        Handle(H5Gcreate2(storage_->file(), path.c_str(), utf8_link(), properties, H5P_DEFAULT), kWrite),
        attributes);
  });
}

void Writer::add_items(const std::string& path, const Extents& shape, const std::vector<Column>& columns,
                       const nlohmann::json& attributes) {
  naming(path, [&] {
    const LibraryLock lock;
    const Records records = columns.empty() ? Records{datatype_of(ScalarKind::f32), {}}
                                            : records_of(columns, zarr::volume_of(shape));
    const Handle space = columns.empty() ? Handle(H5Screate(H5S_NULL), kWrite) : space_of(shape);
    const Handle dataset(H5Dcreate2(storage_->file(), path.c_str(), records.type, space, utf8_link(),
                                    H5P_DEFAULT, H5P_DEFAULT),
                         kWrite);
    if (!columns.empty())
      checked(H5Dwrite(dataset, records.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, records.bytes.data()), kWrite);
    set_attributes(dataset, attributes);
    storage_->check_written();
  });
}

GrowingDataset Writer::add_numbers(const std::string& path, const Type& type, const Extents& chunk_shape,
                                   const nlohmann::json& attributes) {
  return naming(path, [&] {
    const LibraryLock lock;
    const int rank = static_cast<int>(chunk_shape.size());
    const std::vector<hsize_t> chunk(chunk_shape.begin(), chunk_shape.end());
    std::vector<hsize_t> start = chunk;
    std::vector<hsize_t> most = chunk;
    start[0] = 0;
    most[0] = H5S_UNLIMITED;
    const Handle properties(H5Pcreate(H5P_DATASET_CREATE), kWrite);
    checked(H5Pset_chunk(properties, rank, chunk.data()), kWrite);
    if (level_) {
      checked(H5Pset_shuffle(properties), kWrite);
      checked(H5Pset_deflate(properties, *level_), kWrite);
    }
    const Handle item = datatype_of(type);
    const Handle space(H5Screate_simple(rank, start.data(), most.data()), kWrite);
    Handle id(H5Dcreate2(storage_->file(), path.c_str(), item, space, utf8_link(), properties, H5P_DEFAULT),
              kWrite);
    set_attributes(id, attributes);
    return GrowingDataset{std::move(id), path, Extents(start.begin(), start.end()), chunk_shape[0],
                          static_cast<std::int64_t>(H5Tget_size(item))};
  });
}

void Writer::write_chunk(const GrowingDataset& dataset, std::int64_t row, zarr::Bytes chunk) {
  std::vector<hsize_t> corner(dataset.shape.size());
  corner[0] = row;
  std::optional<ByteRange> range;
  {
    const LibraryLock lock;
    range = storage_->locate([&](void* buffer) {
      return H5Dwrite_chunk(dataset.id, H5P_DEFAULT, 0, corner.data(), chunk.size(), buffer);
    });
    storage_->check_written();
    if (!range) refuse_call(kWrite);
  }
  storage_->write(range->offset, chunk);
}

void Writer::append(GrowingDataset& dataset, zarr::Bytes rows, const ir::RunTasks& run) {
  const std::int64_t row_size = zarr::strides_of(dataset.shape, dataset.width)[0];
  const std::size_t chunk_size = dataset.chunk_rows * row_size;
  const std::int64_t first_row = dataset.shape[0];
  dataset.shape[0] += std::ssize(rows) / row_size;
  naming(dataset.path, [&] {
    const LibraryLock lock;
    checked(
        H5Dset_extent(dataset.id, std::vector<hsize_t>(dataset.shape.begin(), dataset.shape.end()).data()),
        kWrite);
  });
  run((rows.size() + chunk_size - 1) / chunk_size, [&](std::size_t number) {
    zarr::Bytes chunk =
        rows.subspan(number * chunk_size, std::min(chunk_size, rows.size() - number * chunk_size));
    std::vector<std::byte> padded;
    if (chunk.size() < chunk_size) {
      padded.assign(chunk.begin(), chunk.end());
      padded.resize(chunk_size);
      chunk = padded;
    }
    workspaces_.lend([&](zarr::Workspace& workspace) {
      naming(dataset.path, [&] {
        write_chunk(dataset, first_row + number * dataset.chunk_rows,
                    level_ ? encode_chunk(*level_, dataset.width, chunk, workspace) : chunk);
      });
    });
  });
  start_writeback(output_.descriptor());
}

void Writer::commit() {
  naming("", [&] { storage_->close(); });
  ir::poll();
  output_.commit();
}

}  // namespace spotweld::io::hdf5
