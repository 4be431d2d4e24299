#include <utility>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/zarr_access.h"
#include "runtime/io/zarr/store/group.h"
#include "runtime/jobs/zarr_writing.h"
#include "runtime/system/file_error.h"

namespace spotweld {
namespace {

namespace fs = std::filesystem;
namespace zarr = io::zarr;
using detail::Access;
using detail::unwrap;

std::vector<zarr::Subscript> subscripts_of(const Selection& selection) {
  std::vector<zarr::Subscript> subscripts;
  for (const auto& axis : selection) {
    const auto* slice = std::get_if<Slice>(&axis);
    subscripts.push_back(slice != nullptr
                             ? zarr::Subscript{slice->start, slice->stop, slice->step}
                             : zarr::Subscript{.start = std::get<std::int64_t>(axis), .is_index = true});
  }
  return subscripts;
}

void check_writable(const fs::path& path, ZarrMode mode) {
  if (mode != ZarrMode::read) return;
  zarr::refuse_read_only(path);
  io::fail(path, "it was opened for reading\n  hint: open it with ZarrMode::read_write", ErrorCode::io);
}

}  // namespace

jobs::ChunkEncoding detail::chunk_encoding(std::optional<int> format, ZarrCompressor compressor,
                                           std::optional<int> level) {
  using Kind = zarr::Stage::Kind;
  // clang-format off
  switch (compressor) {
    case ZarrCompressor::zstd: return {format, Kind::zstd, level};
    case ZarrCompressor::gzip: return {format, Kind::gzip, level};
    case ZarrCompressor::zlib: return {format, Kind::zlib, level};
    case ZarrCompressor::blosc: return {format, Kind::blosc, level};
    case ZarrCompressor::none: break;
  }
  // clang-format on
  return {format, std::nullopt, level};
}

ZarrArray::ZarrArray(fs::path path, ZarrMode mode) : path_(std::move(path)), mode_(mode) {}

ZarrArray open_zarr(const fs::path& path, ZarrMode mode) {
  if (mode == ZarrMode::read_write) zarr::refuse_read_only(path);
  zarr::forget_metadata(path);
  return {jobs::array_at(path).name(), mode};
}

ZarrArray create_zarr(const fs::path& path, const ZarrOptions& options) {
  jobs::NewArray array{.shape = options.shape,
                       .chunks = options.chunks,
                       .element = options.kind,
                       .encoding = detail::chunk_encoding(options.format, options.compressor, options.level),
                       .shards = options.shards,
                       .has_fortran_order = options.order == ZarrOrder::fortran};
  if (options.fill_value) array.fill_value = {unwrap(*options.fill_value), options.fill_value->type()};
  return open_zarr(jobs::create_array(path, array, options.attributes, options.overwrite),
                   ZarrMode::read_write);
}

int ZarrArray::format() const { return jobs::array_at(path_).node.format; }

std::vector<std::int64_t> ZarrArray::shape(const Selection& selection) const {
  return jobs::selected_shape(path_, subscripts_of(selection));
}

std::vector<std::int64_t> ZarrArray::chunks() const { return jobs::array_at(path_).metadata.chunks; }

std::vector<std::int64_t> ZarrArray::shards() const {
  const zarr::Metadata metadata = jobs::array_at(path_).metadata;
  return metadata.sharding ? metadata.files : zarr::Extents();
}

Type ZarrArray::type() const { return jobs::element_type_of(jobs::array_at(path_), field_); }

std::string ZarrArray::attributes() const {
  const zarr::Array array = jobs::array_at(path_);
  return zarr::load_attributes(*array.store, array.node);
}

ZarrArray ZarrArray::field(const std::string& name) const {
  ZarrArray picked = *this;
  picked.field_ = jobs::find_field(jobs::array_at(path_), name).name;
  return picked;
}

AnyLazy ZarrArray::read(const Selection& selection) const {
  return detail::wrap(jobs::read_array(path_, field_, subscripts_of(selection)));
}

void ZarrArray::write(const Selection& selection, const AnyLazy& values, const Context& context) const {
  check_writable(path_, mode_);
  jobs::write_array(path_, subscripts_of(selection), unwrap(values), Access::engine(context));
}

void ZarrArray::write_number(const Selection& selection, const Value& number, const Context& context) const {
  check_writable(path_, mode_);
  jobs::write_number(path_, subscripts_of(selection), {unwrap(number), number.type()},
                     Access::engine(context));
}

std::int64_t ZarrArray::append(const AnyLazy& values, std::int64_t axis, const Context& context) const {
  check_writable(path_, mode_);
  return zarr::append(jobs::store_at(path_), axis,
                      jobs::feed_of(path_, unwrap(values), Access::engine(context)),
                      jobs::workers_of(Access::engine(context)));
}

std::int64_t ZarrArray::append_block(const AnyLazy& values, const std::vector<std::int64_t>& shape,
                                     std::int64_t axis, const Context& context) const {
  check_writable(path_, mode_);
  return zarr::append(jobs::store_at(path_), axis,
                      jobs::feed_of(path_, unwrap(values), Access::engine(context)),
                      jobs::workers_of(Access::engine(context)), shape);
}

void ZarrArray::resize(const std::vector<std::int64_t>& shape, const Context& context) const {
  check_writable(path_, mode_);
  zarr::resize(jobs::store_at(path_), shape, jobs::workers_of(Access::engine(context)));
}

ZarrGroup::ZarrGroup(fs::path path, ZarrMode mode) : path_(std::move(path)), mode_(mode) {}

ZarrGroup open_zarr_group(const fs::path& path, ZarrMode mode) {
  if (mode == ZarrMode::read_write) zarr::refuse_read_only(path);
  return {jobs::group_at(path), mode};
}

ZarrGroup create_zarr_group(const fs::path& path, const ZarrGroupOptions& options) {
  return open_zarr_group(jobs::create_group(path, options.format, options.attributes, options.overwrite),
                         ZarrMode::read_write);
}

int ZarrGroup::format() const { return zarr::load_group(path_).format; }

std::string ZarrGroup::attributes() const {
  return zarr::load_attributes(*zarr::open_store(path_), zarr::load_group(path_));
}

std::vector<std::string> ZarrGroup::members() const { return zarr::members_of(path_); }

bool ZarrGroup::has_array(const std::string& name) const {
  return zarr::has_member(path_, name, zarr::NodeKind::array);
}

bool ZarrGroup::has_group(const std::string& name) const {
  return zarr::has_member(path_, name, zarr::NodeKind::group);
}

ZarrArray ZarrGroup::array(const std::string& name) const {
  return open_zarr(zarr::member_path(path_, name), mode_);
}

ZarrGroup ZarrGroup::group(const std::string& name) const {
  return open_zarr_group(zarr::member_path(path_, name), mode_);
}

ZarrArray ZarrGroup::create_array(const std::string& name, ZarrOptions options) const {
  check_writable(path_, mode_);
  const fs::path member = zarr::member_path(path_, name);
  options.format = zarr::format_for_member(member, options.format);
  return create_zarr(member, options);
}

ZarrGroup ZarrGroup::create_group(const std::string& name, ZarrGroupOptions options) const {
  check_writable(path_, mode_);
  const fs::path member = zarr::member_path(path_, name);
  options.format = zarr::format_for_member(member, options.format);
  return create_zarr_group(member, options);
}

bool detail::is_url(const fs::path& path) { return zarr::is_url(path); }

std::optional<detail::StoreVersions> detail::store_versions(const AnyLazy& lazy) {
  return jobs::versions_read(unwrap(lazy));
}

void detail::require_store_versions(const AnyLazy& lazy, const StoreVersions& versions) {
  jobs::require_versions(unwrap(lazy), versions);
}

}  // namespace spotweld
