#include "runtime/jobs/zarr_creation.h"

#include <algorithm>

#include <fmt/core.h>

#include "runtime/io/zarr/store/store_path.h"
#include "runtime/io/zarr/writing/new_folder.h"
#include "runtime/jobs/numpy_items.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace fs = std::filesystem;
using Compressor = zarr::Stage::Kind;

zarr::Stage compressor_of(const fs::path& path, Compressor codec, std::optional<int> wanted,
                          const zarr::Field& field) {
  const auto stage = [&](int least, int usual, int most) {
    const int level = wanted.value_or(usual);
    if (level < least || level > most)
      io::fail(path, fmt::format("the level is {}, but must be from {} to {}", level, least, most));
    return zarr::Stage{.kind = codec, .level = level, .type_size = static_cast<int>(field.width)};
  };
  return codec == Compressor::zstd ? stage(-131072, 3, 22) : stage(0, 5, 9);
}

// zstd and gzip have checksums of their own. Format 2 has no usual way to add one.
zarr::Stages stages_of(const fs::path& path, int format, const ChunkEncoding& encoding,
                       const zarr::Field& field) {
  zarr::Stages stages;
  if (encoding.compressor) stages.push_back(compressor_of(path, *encoding.compressor, encoding.level, field));
  const bool lacks_checksum = stages.empty() || encoding.compressor == Compressor::blosc;
  if (format == 3 && lacks_checksum) stages.push_back({Compressor::crc32c});
  return stages;
}

ir::ops::Constant default_fill(const zarr::Field& field) {
  if (!field.time) return {ir::Scalar::of(0), ScalarKind::i32};
  return {ir::Value::Fields{ir::Scalar(), ir::Scalar::of(false)}, Type::nullable(field.type)};
}

std::string fill_of(const fs::path& path, const zarr::Field& field, const ir::ops::Constant& given) {
  if (const Type& type = given.type.non_null(); !ir::is_single(type) || (field.time && type.is_scalar())) {
    io::fail(path,
             fmt::format("the fill value is {}, but must be a {}", type.to_string(),
                         field.time ? "time" : "number"),
             ErrorCode::type_mismatch);
  }
  std::string item(field.width, '\0');
  to_item(path, given, field.type).store(item.data());
  return item;
}

zarr::Metadata metadata_of(const fs::path& path, int format, const NewArray& array) {
  const zarr::Field field = zarr::Field::number(item_for(path, array.element));
  zarr::Metadata metadata{.shape = array.shape,
                          .chunks = array.chunks,
                          .files = array.shards.empty() ? array.chunks : array.shards,
                          .order = zarr::c_order(array.shape.size()),
                          .fields = {field},
                          .fill = fill_of(path, field, array.fill_value.value_or(default_fill(field))),
                          .stages = stages_of(path, format, array.encoding, field)};
  if (array.has_fortran_order) std::ranges::reverse(metadata.order);
  if (!array.shards.empty()) metadata.sharding = zarr::Sharding();
  return metadata;
}

fs::path publish(const fs::path& path, const zarr::Node& node, const zarr::Element& element,
                 const std::string& attributes, bool overwrites) {
  zarr::NewFolder folder(path, element, overwrites);
  const zarr::FolderStore store(folder.path(), zarr::Syncing::deferred);
  zarr::create_node(store, path, node, zarr::with_anndata_encoding(folder.given(), node.kind, attributes));
  if (node.kind == zarr::NodeKind::array) zarr::start_log(store, element.shape.size());
  folder.commit(element);
  return zarr::real_path(folder.given()) == folder.target() ? folder.given() : folder.target();
}

}  // namespace

zarr::Node node_for(const fs::path& path, const NewArray& array) {
  const int format = zarr::format_for_new(path, array.encoding.format);
  if (format == 3 && array.encoding.compressor == Compressor::zlib) {
    io::fail(path, "the compressor 'zlib' needs format 2\n  hint: format 3 has gzip, which compresses alike",
             ErrorCode::unsupported);
  }
  return zarr::new_array(path, format, metadata_of(path, format, array));
}

fs::path create_array(const fs::path& path, const NewArray& array, const std::string& attributes,
                      bool overwrites) {
  const zarr::Node node = node_for(path, array);
  return publish(path, node, zarr::Element::array(node.format, array.shape, attributes), attributes,
                 overwrites);
}

fs::path create_group(const fs::path& path, std::optional<int> format, const std::string& attributes,
                      bool overwrites) {
  const zarr::Node node = zarr::new_group(path, zarr::format_for_new(path, format));
  return publish(path, node, zarr::Element::group(node.format, attributes), attributes, overwrites);
}

}  // namespace spotweld::jobs
