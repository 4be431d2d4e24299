#include <algorithm>

#include "runtime/io/numpy/npy_dtype.h"
#include "runtime/io/zarr/metadata/documents.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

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

std::vector<Field> parse_v2_fields(const Json& dtype, const Json& filters) {
  if (!filters.is_null() && !filters.is_array()) reject("filters", filters, "a list or null");
  bool is_text = false;
  for (const Json& filter : filters) {
    const std::string name = text_member(filter, "id");
    if (name != "vlen-utf8" || dtype != "|O" || is_text) refuse("filter", name);
    is_text = true;
  }
  if (is_text) return {{.form = Field::Form::utf8}};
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
  Metadata metadata{.shape = extents_member(document, "shape", 0)};
  metadata.files = metadata.chunks = tile_member(document, "chunks", metadata.shape.size());
  metadata.order = c_order(metadata.shape.size());
  if (is_second_choice(document, "order", "C", "F")) std::ranges::reverse(metadata.order);
  metadata.fields = parse_v2_fields(member(document, "dtype"), member(document, "filters"));
  if (!document.contains("compressor")) throw Fault("compressor is missing, but must be an object or null");
  if (const Json& compressor = member(document, "compressor"); !compressor.is_null())
    metadata.stages = {parse_stage(2, text_member(compressor, "id"), compressor, metadata.item_size())};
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
  return {{"zarr_format", 2},
          {"shape", metadata.shape},
          {"chunks", metadata.chunks},
          {"dtype", dtype_name(metadata.fields.front().type)},
          {"fill_value", render_fill(metadata)},
          {"order", std::ranges::is_sorted(metadata.order) ? "C" : "F"},
          {"compressor", compressor},
          {"filters", nullptr}};
}

}  // namespace spotweld::io::zarr
