#include <algorithm>

#include <fmt/core.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/numpy_items.h"
#include "bindings/cpp/files/zarr_access.h"
#include "runtime/io/zarr/store/store_path.h"
#include "runtime/io/zarr/writing/new_folder.h"

namespace spotweld {
namespace {

namespace fs = std::filesystem;
namespace zarr = io::zarr;

zarr::Field field_of(const fs::path& path, const ZarrOptions& options) {
  return zarr::Field::number(detail::item_for(path, options.kind));
}

zarr::Stages compressor_of(const fs::path& path, const ZarrOptions& options) {
  using Kind = zarr::Stage::Kind;
  const auto stage = [&](Kind kind, int least, int usual, int most) {
    const int level = options.level.value_or(usual);
    if (level < least || level > most)
      io::fail(path, fmt::format("the level is {}, but must be from {} to {}", level, least, most));
    return zarr::Stages{
        {.kind = kind, .level = level, .type_size = static_cast<int>(field_of(path, options).width)}};
  };
  // clang-format off
  switch (options.compressor) {
    case ZarrCompressor::zstd: return stage(Kind::zstd, -131072, 3, 22);
    case ZarrCompressor::gzip: return stage(Kind::gzip, 0, 5, 9);
    case ZarrCompressor::zlib: return stage(Kind::zlib, 0, 5, 9);
    case ZarrCompressor::blosc: return stage(Kind::blosc, 0, 5, 9);
    case ZarrCompressor::none: break;
  }
  // clang-format on
  return {};
}

// zstd and gzip have checksums of their own. Format 2 has no usual way to add one.
zarr::Stages stages_of(const fs::path& path, int format, const ZarrOptions& options) {
  zarr::Stages stages = compressor_of(path, options);
  const bool lacks_checksum = stages.empty() || options.compressor == ZarrCompressor::blosc;
  if (format == 3 && lacks_checksum) stages.push_back({zarr::Stage::Kind::crc32c});
  return stages;
}

std::string fill_of(const fs::path& path, const zarr::Field& field, const ZarrOptions& options) {
  const Value given = options.fill_value.value_or(field.time ? Value::null(field.type) : Value(0));
  if (const Type& type = given.type().non_null(); !ir::is_single(type) || (field.time && type.is_scalar())) {
    io::fail(path,
             fmt::format("the fill value is {}, but must be a {}", type.to_string(),
                         field.time ? "time" : "number"),
             ErrorCode::type_mismatch);
  }
  std::string item(field.width, '\0');
  detail::unwrap(detail::to_item(path, given, field.type)).scalar().store(item.data());
  return item;
}

zarr::Metadata metadata_of(const fs::path& path, int format, const ZarrOptions& options) {
  const zarr::Field field = field_of(path, options);
  zarr::Metadata metadata{.shape = options.shape,
                          .chunks = options.chunks,
                          .files = options.shards.empty() ? options.chunks : options.shards,
                          .order = zarr::c_order(options.shape.size()),
                          .fields = {field},
                          .fill = fill_of(path, field, options),
                          .stages = stages_of(path, format, options)};
  if (options.order == ZarrOrder::fortran) std::ranges::reverse(metadata.order);
  if (!options.shards.empty()) metadata.sharding = zarr::Sharding();
  return metadata;
}

// Gives where it is, since `path` may lead through what it replaced.
fs::path create(const fs::path& path, const zarr::Node& node, const zarr::Element& element,
                const std::string& attributes, bool overwrites) {
  zarr::NewFolder folder(path, element, overwrites);
  const zarr::FolderStore store(folder.path(), zarr::Syncing::deferred);
  zarr::create_node(store, path, node, zarr::with_anndata_encoding(folder.given(), node.kind, attributes));
  if (node.kind == zarr::NodeKind::array) zarr::start_log(store, element.shape.size());
  folder.commit(element);
  return zarr::real_path(folder.given()) == folder.target() ? folder.given() : folder.target();
}

}  // namespace

zarr::Node detail::new_array(const fs::path& path, const ZarrOptions& options) {
  const int format = zarr::format_for_new(path, options.format);
  if (format == 3 && options.compressor == ZarrCompressor::zlib) {
    io::fail(path, "the compressor 'zlib' needs format 2\n  hint: format 3 has gzip, which compresses alike",
             ErrorCode::unsupported);
  }
  return zarr::new_array(path, format, metadata_of(path, format, options));
}

ZarrArray create_zarr(const fs::path& path, const ZarrOptions& options) {
  const zarr::Node node = detail::new_array(path, options);
  const zarr::Element element = zarr::Element::array(node.format, options.shape, options.attributes);
  return open_zarr(create(path, node, element, options.attributes, options.overwrite), ZarrMode::read_write);
}

ZarrGroup create_zarr_group(const fs::path& path, const ZarrGroupOptions& options) {
  const zarr::Node node = zarr::new_group(path, zarr::format_for_new(path, options.format));
  const zarr::Element element = zarr::Element::group(node.format, options.attributes);
  return open_zarr_group(create(path, node, element, options.attributes, options.overwrite),
                         ZarrMode::read_write);
}

}  // namespace spotweld
