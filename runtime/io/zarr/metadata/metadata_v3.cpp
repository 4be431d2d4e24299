#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "runtime/io/zarr/metadata/documents.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

constexpr bool kIsBigEndian = std::endian::native == std::endian::big;

// In the order of `ScalarKind`.
constexpr std::array<std::string_view, 11> kTypeNames = {
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"};
constexpr const char* kHalfName = "float16";
constexpr const char* kTimestampName = "numpy.datetime64";
constexpr const char* kDurationName = "numpy.timedelta64";

constexpr std::array<std::string_view, 11> kKnownMembers = {
    "zarr_format", "node_type", "shape",      "data_type",       "chunk_grid",          "chunk_key_encoding",
    "fill_value",  "codecs",    "attributes", "dimension_names", "storage_transformers"};

// An extension is a name, or an object with a name and a configuration.
std::string name_in(const Json& extension, std::string_view what) {
  const Json& name = extension.is_string() ? extension : member(extension, "name");
  if (!name.is_string()) reject(what, extension, "a name, or an object that has one");
  return name.get<std::string>();
}

const Json& settings_in(const Json& extension) { return member(extension, "configuration"); }

Json extension(const std::string& name, const Json& settings) {
  return {{"name", name}, {"configuration", settings}};
}

Field parse_field(const Json& type) {
  const std::string name = name_in(type, "data_type");
  if (const auto* found = std::ranges::find(kTypeNames, name); found != kTypeNames.end())
    return Field::number(static_cast<ScalarKind>(found - kTypeNames.begin()));
  if (name == kHalfName) return Field::number(Type::f16());
  if (name == kTimestampName || name == kDurationName) {
    const Json& settings = settings_in(type);
    return Field::time_of(
        {name == kDurationName, text_member(settings, "unit"), integer_member(settings, "scale_factor", 1)});
  }
  if (name == "string") return {.form = Field::Form::utf8};
  const bool is_utf32 = name == "fixed_length_utf32";
  if (!is_utf32 && name != "null_terminated_bytes") refuse("data type", name);
  const int width = integer_member(settings_in(type), "length_bytes");
  if (is_utf32 && width % 4 != 0) reject("length_bytes", width, "a multiple of 4");
  return {.form = is_utf32 ? Field::Form::utf32 : Field::Form::bytes, .width = width};
}

Json render_field(const Field& field) {
  if (field.form == Field::Form::utf8) return "string";
  if (field.time) {
    return extension(field.time->is_duration ? kDurationName : kTimestampName,
                     {{"unit", field.time->unit}, {"scale_factor", field.time->step}});
  }
  return field.type.is_scalar() ? kTypeNames[static_cast<std::size_t>(field.kind)] : kHalfName;
}

std::vector<Field> parse_fields(const Json& type) {
  if (const std::string name = name_in(type, "data_type"); name != "structured" && name != "struct")
    return {parse_field(type)};
  const Json& list = member(settings_in(type), "fields");
  if (!list.is_array() || list.empty()) reject("fields", list, "a list that is not empty");
  std::vector<Field> fields;
  for (const Json& field : list) {
    if (field.is_object()) {
      add_field(fields, member(field, "name"), parse_field(member(field, "data_type")));
    } else if (field.is_array() && field.size() == 2) {
      add_field(fields, field[0], parse_field(field[1]));
    } else {
      refuse("field", field.dump());
    }
  }
  return fields;
}

void transpose(std::vector<std::size_t>& order, const Json& settings) {
  const Extents axes = extents_member(settings, "order", 0);
  if (!std::ranges::is_permutation(axes, c_order(order.size()),
                                   [](auto a, auto b) { return std::cmp_equal(a, b); }))
    reject("order", axes, "a permutation of the axes");
  const std::vector<std::size_t> before = order;
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = before[axes[i]];
}

bool is_swapped(const Json& settings) {
  return is_second_choice(settings, "endian", "little", "big", "little") != kIsBigEndian;
}

void parse_codecs(const Json& codecs, Metadata& metadata);

// The shard may have been transposed already, and its settings are in that order of axes.
void parse_sharding(const Json& settings, Metadata& metadata) {
  if (!metadata.stages.empty())
    throw Fault("'numcodecs.delta' outside a shard is not supported", ErrorCode::unsupported);
  if (metadata.sharding)
    throw Fault("'sharding_indexed' inside a shard is not supported", ErrorCode::unsupported);
  const Extents inner = tile_member(settings, "chunk_shape", metadata.shape);
  for (std::size_t i = 0; i < inner.size(); ++i) {
    if (metadata.files[metadata.order[i]] % inner[i] != 0) {
      throw Fault(fmt::format("chunks of shape ({}) do not divide shards of shape ({})",
                              fmt::join(inner, ", "), fmt::join(metadata.files, ", ")));
    }
    metadata.chunks[metadata.order[i]] = inner[i];
  }
  const Json& index = member(settings, "index_codecs");
  if (!index.is_array() || index.empty()) reject("index_codecs", index, "a list that is not empty");
  Sharding sharding{metadata.order, is_second_choice(settings, "index_location", "end", "start", "end"),
                    is_swapped(settings_in(index[0]))};
  for (std::size_t i = 0; i < index.size(); ++i) {
    const std::string name = name_in(index[i], "an index codec");
    if (name != (i == 0 ? "bytes" : "crc32c")) refuse("index codec", name);
    if (i > 0) sharding.index_stages.push_back({Stage::Kind::crc32c});
  }
  metadata.sharding = std::move(sharding);
  parse_codecs(member(settings, "codecs"), metadata);
}

// Any transpositions and filters come first, then one codec from items to bytes, and then the stages.
void parse_codecs(const Json& codecs, Metadata& metadata) {
  if (!codecs.is_array()) reject("codecs", codecs, "a list");
  const bool is_text = metadata.fields.front().form == Field::Form::utf8;
  const std::string serializer = is_text ? "vlen-utf8" : "bytes";
  Stages* stages = nullptr;
  for (const Json& codec : codecs) {
    const std::string name = name_in(codec, "a codec");
    const Json& settings = settings_in(codec);
    const bool is_filter = name == "numcodecs.delta" || name == "numcodecs.bitround";
    if (!is_filter && name != "transpose" && name != "sharding_indexed" && name != serializer) {
      add_stage("codec", name, settings, metadata, stages == nullptr ? metadata.stages : *stages);
      if (stages == nullptr)
        throw Fault(fmt::format("the codec '{}' must come after '{}'", name, serializer));
    } else if (stages != nullptr) {
      throw Fault(fmt::format("the codec '{}' comes after one that gives bytes", name));
    } else if (is_filter) {
      add_stage("codec", name, settings, metadata, metadata.stages);
    } else if (name == "transpose") {
      transpose(metadata.order, settings);
    } else if (name == serializer) {
      for (Field& field : metadata.fields) field.is_swapped = is_swapped(settings);
      // A filter of items is undone on bytes, which works only if those are in the same order.
      if (!metadata.stages.empty() && (is_swapped(settings) || !std::ranges::is_sorted(metadata.order)))
        throw Fault("'numcodecs.delta' with another order of axes or bytes is not supported",
                    ErrorCode::unsupported);
      stages = &metadata.stages;
    } else {
      parse_sharding(settings, metadata);
      stages = &metadata.sharding->stages;
    }
  }
  if (stages == nullptr) throw Fault(fmt::format("the codecs lack '{}'", serializer));
}

void refuse_extensions(const Json& document) {
  for (const auto& [name, value] : document.items()) {
    if (std::ranges::count(kKnownMembers, name) == 0 && member(value, "must_understand") != Json(false))
      refuse("extension", name);
  }
  const Json& transformers = member(document, "storage_transformers");
  if (!transformers.empty())
    refuse("storage transformer", name_in(transformers.front(), "a storage transformer"));
}

}  // namespace

Metadata parse_v3(const Json& document) {
  refuse_extensions(document);
  Metadata metadata{.shape = shape_member(document, "shape", 0)};
  const Json& grid = member(document, "chunk_grid");
  if (const std::string name = name_in(grid, "chunk_grid"); name != "regular") refuse("chunk grid", name);
  metadata.files = metadata.chunks = tile_member(settings_in(grid), "chunk_shape", metadata.shape);
  metadata.order = c_order(metadata.shape.size());
  metadata.fields = parse_fields(member(document, "data_type"));
  parse_codecs(member(document, "codecs"), metadata);

  const Json& keys = member(document, "chunk_key_encoding");
  const std::string encoding = name_in(keys, "chunk_key_encoding");
  if (encoding != "default" && encoding != "v2") refuse("chunk key encoding", encoding);
  metadata.keys_have_prefix = encoding == "default";
  const std::string usual = metadata.keys_have_prefix ? "/" : ".";
  metadata.separator = is_second_choice(settings_in(keys), "separator", ".", "/", usual) ? '/' : '.';
  return metadata;
}

Json render_v3(const Metadata& metadata) {
  const Json bytes = extension("bytes", {{"endian", kIsBigEndian ? "big" : "little"}});
  Json codecs = Json::array();
  if (!std::ranges::is_sorted(metadata.order))
    codecs.push_back(extension("transpose", {{"order", metadata.order}}));
  codecs.push_back(metadata.fields.front().form == Field::Form::utf8 ? extension("vlen-utf8", Json::object())
                                                                     : bytes);
  const Json crc32c = {{"name", "crc32c"}};
  for (const Stage& stage : metadata.stages)
    codecs.push_back(
        stage.kind == Stage::Kind::crc32c ? crc32c : extension(name_of(stage.kind), settings_of(3, stage)));
  if (metadata.sharding) {
    codecs = Json::array({extension("sharding_indexed", {{"chunk_shape", metadata.chunks},
                                                         {"codecs", codecs},
                                                         {"index_codecs", Json::array({bytes, crc32c})},
                                                         {"index_location", "end"}})});
  }
  return {{"zarr_format", 3},
          {"node_type", "array"},
          {"shape", metadata.shape},
          {"data_type", render_field(metadata.fields.front())},
          {"chunk_grid", extension("regular", {{"chunk_shape", metadata.files}})},
          {"chunk_key_encoding", extension("default", {{"separator", "/"}})},
          {"fill_value", render_fill(metadata)},
          {"codecs", codecs}};
}

}  // namespace spotweld::io::zarr
