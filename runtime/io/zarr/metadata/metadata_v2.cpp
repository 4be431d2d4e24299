#include <algorithm>

#include "runtime/io/numpy/npy_dtype.h"
#include "runtime/io/zarr/metadata/documents.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
Field parse_v2_field(const Json& dtype) {
  if (!dtype.is_string()) refuse("data type", dtype.dump());
  const auto name = dtype.get<std::string>();
  Dtype parsed;
  try {
    parsed = parse_dtype("", name);
  } catch (const Error&) {
    refuse("data type", name);
  }
  Field field{.width = parsed.width};
  if (parsed.time) {
    field = Field::time_of(*parsed.time);
  } else if (const std::optional<Type> type = item_type_of(parsed)) {
    field = Field::number(*type);
  } else if (parsed.letter == 'S') {
    field.form = Field::Form::bytes;
  } else if (parsed.letter == 'U') {
    field = {.form = Field::Form::utf32, .width = 4 * field.width};
  } else {
    refuse("data type", name);
  }
  field.is_swapped = parsed.is_swapped;
  return field;
}

namespace {

std::vector<Field> parse_v2_fields(const Json& dtype) {
  if (dtype.is_string()) return {parse_v2_field(dtype)};
  if (!dtype.is_array() || dtype.empty()) reject("dtype", dtype, "a string or a list of fields");
  std::vector<Field> fields;
  for (const Json& field : dtype) {
    if (!field.is_array() || field.size() != 2) refuse("field", field.dump());
    add_field(fields, field[0], parse_v2_field(field[1]));
  }
  return fields;
}

}  // namespace

Metadata parse_v2(const Json& document) {
  Metadata metadata{.shape = shape_member(document, "shape", 0)};
  metadata.files = metadata.chunks = tile_member(document, "chunks", metadata.shape);
  metadata.order = c_order(metadata.shape.size());
  if (is_second_choice(document, "order", "C", "F")) std::ranges::reverse(metadata.order);

  // numcodecs makes no difference between filters and a compressor.
  Json codecs = member(document, "filters");
  if (!codecs.is_null() && !codecs.is_array()) reject("filters", codecs, "a list or null");
  const std::size_t filter_count = codecs.size();
  if (const Json& compressor = member(document, "compressor"); !compressor.is_null())
    codecs.push_back(compressor);
  const Json& dtype = member(document, "dtype");
  const bool has_objects = dtype == "|O" && !codecs.empty();
  if (has_objects && text_member(codecs[0], "id") != "vlen-utf8")
    refuse(filter_count > 0 ? "filter" : "data type", filter_count > 0 ? text_member(codecs[0], "id") : "|O");
  metadata.fields = has_objects ? std::vector<Field>{{.form = Field::Form::utf8}} : parse_v2_fields(dtype);
  for (std::size_t i = has_objects ? 1 : 0; i < codecs.size(); ++i)
    add_stage(i < filter_count ? "filter" : "compressor", text_member(codecs[i], "id"), codecs[i], metadata,
              metadata.stages);
  metadata.separator = is_second_choice(document, "dimension_separator", ".", "/", ".") ? '/' : '.';
  return metadata;
}

Json render_v2(const Metadata& metadata) {
  if (metadata.sharding) throw Fault("shards need format 3");
  Json compressor;
  for (const Stage& stage : metadata.stages) {
    compressor = settings_of(2, stage);
    compressor["id"] = name_of(stage.kind);
  }
  const bool is_text = metadata.fields.front().form == Field::Form::utf8;
  return {{"zarr_format", 2},
          {"shape", metadata.shape},
          {"chunks", metadata.chunks},
          {"dtype", is_text ? "|O" : dtype_name(metadata.fields.front().type)},
          {"fill_value", render_fill(metadata)},
          {"order", std::ranges::is_sorted(metadata.order) ? "C" : "F"},
          {"compressor", compressor},
          {"filters", is_text ? Json::array({{{"id", "vlen-utf8"}}}) : Json()}};
}

}  // namespace spotweld::io::zarr
