#include "runtime/io/zarr/metadata/metadata.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/data/value.h"
#include "runtime/io/files/array_builder.h"
#include "runtime/io/zarr/metadata/documents.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

constexpr std::size_t kMostFields = 10'000;
constexpr std::int64_t kLargestItem = std::int64_t{1} << 24;
constexpr std::int64_t kLargestChunk = std::int64_t{1} << 40;
constexpr std::int64_t kMostChunksInShard = std::int64_t{1} << 28;

bool has_more_than(std::int64_t most, const Extents& shape, std::int64_t item_size) {
  return byte_count(shape, item_size).value_or(most + 1) > most;
}

Metadata parse(const Node& node) {
  const Json document = parse_object(node.text);
  Metadata metadata = node.format == 2 ? parse_v2(document) : parse_v3(document);
  if (metadata.item_size() < 1 || metadata.item_size() > kLargestItem)
    throw Fault(fmt::format("an item is {} bytes wide", metadata.item_size()));
  if (has_more_than(kLargestChunk, metadata.chunks, metadata.item_size()))
    throw Fault(
        fmt::format("a chunk of shape ({}) takes more than 2^40 bytes", fmt::join(metadata.chunks, ", ")));
  if (has_more_than(kMostChunksInShard, metadata.chunks_per_file(), 1))
    throw Fault("a shard has more than 2^28 chunks");
  metadata.fill = parse_fill(member(document, "fill_value"), metadata);
  return metadata;
}

}  // namespace

Field Field::number(const Type& type) {
  const ScalarKind kind = ir::stored_kind(type);
  return {.kind = kind,
          .width = size_of(kind),
          .type = type,
          .time = ir::is_temporal(type) ? std::optional(TimeDtype::of(type)) : std::nullopt};
}

Field Field::time_of(const TimeDtype& dtype) {
  const std::optional<Type> type = dtype.type();
  if (!type) refuse("data type", dtype.name());
  Field field = number(*type);
  field.time = dtype;
  return field;
}

std::string Metadata::fill_item() const {
  if (fill) return *fill;
  if (!is_structured() && fields.front().time) return parse_fill("NaT", *this).value();
  return std::string(fields.front().form == Field::Form::utf8 ? 0 : item_size(), '\0');
}

Extents Metadata::chunks_per_file() const {
  Extents counts = files;
  for (std::size_t axis = 0; axis < counts.size(); ++axis) counts[axis] /= chunks[axis];
  return counts;
}

std::string Metadata::key_of(const Extents& place) const {
  std::string key = keys_have_prefix ? "c" : "";
  for (const std::int64_t index : place) {
    if (!key.empty()) key += separator;
    key += std::to_string(index);
  }
  return key.empty() ? "0" : key;
}

std::optional<Extents> Metadata::place_of(std::string_view key) const {
  Extents place(shape.size());
  std::size_t next = keys_have_prefix ? 2 : 0;
  for (std::int64_t& index : place) {
    if (next >= key.size()) return std::nullopt;
    next = std::from_chars(key.data() + next, key.data() + key.size(), index).ptr - key.data() + 1;
    if (index < 0) return std::nullopt;
  }
  return key_of(place) == key ? std::optional(place) : std::nullopt;
}

Extents shape_member(const Json& object, const char* name, std::int64_t least) {
  const Json& extent = member(object, name);
  return extent.is_number_integer() ? extents_member({{name, Json::array({extent})}}, name, least)
                                    : extents_member(object, name, least);
}

Extents tile_member(const Json& object, const char* name, const Extents& shape) {
  const std::size_t rank = shape.size();
  if (rank > kMostAxes) throw Fault(fmt::format("the array has {} axes, more than {}", rank, kMostAxes));
  Extents tile = shape_member(object, name, std::ranges::count(shape, 0) > 0 ? 0 : 1);
  if (tile.size() != rank) reject(name, tile, fmt::format("as long as the shape, which has {} axes", rank));
  for (std::int64_t& extent : tile) extent = std::max<std::int64_t>(extent, 1);
  return tile;
}

void add_field(std::vector<Field>& fields, const Json& name, Field field) {
  if (fields.size() == kMostFields)
    throw Fault(fmt::format("the array has more than {} fields", kMostFields));
  if (name.is_string()) field.name = name.get<std::string>();
  if (field.name.empty() || std::ranges::count(fields, field.name, &Field::name) > 0)
    reject("a field's name", name, "a string that is not empty, and no other field's");
  if (field.form == Field::Form::utf8) refuse("type of the field", field.name);
  field.offset = fields.empty() ? 0 : fields.back().offset + fields.back().width;
  if (field.width < 1 || field.offset + field.width > kLargestItem)
    throw Fault(fmt::format("the field {} is {} bytes wide", excerpt(field.name), field.width));
  fields.push_back(std::move(field));
}

Array load_array(std::shared_ptr<const Store> store) {
  Node node = load_node(*store, NodeKind::array);
  Metadata metadata = naming_faults(*store, node.key(), [&] { return parse(node); });
  return {std::move(store), std::move(node), std::move(metadata)};
}

Node node_with_shape(const Array& array) {
  Node node = array.node;
  const std::string_view old = member_text(node.text, "shape").value();
  node.text.replace(old.data() - node.text.data(), old.size(),
                    fmt::format("[{}]", fmt::join(array.metadata.shape, ", ")));
  return node;
}

Node new_array(const std::string& name, int format, const Metadata& metadata) try {
  check_format(name, format);
  Node node{NodeKind::array, format, (format == 2 ? render_v2(metadata) : render_v3(metadata)).dump(2)};
  parse(node);
  // Other writers' arrays may have such chunks.
  if (std::ranges::count(metadata.chunks, 0) + std::ranges::count(metadata.files, 0) > 0)
    throw Fault("the extents of chunks and shards must be at least 1");
  return node;
} catch (const Fault& fault) {
  fail(name, fault.what(), fault.code);
}

}  // namespace spotweld::io::zarr
