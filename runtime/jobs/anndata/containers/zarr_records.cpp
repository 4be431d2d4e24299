#include "runtime/jobs/anndata/containers/zarr_records.h"

#include <algorithm>
#include <system_error>

#include <fmt/core.h>

#include "runtime/graph/strings.h"
#include "runtime/io/zarr/codecs/coder.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/jobs/zarr_writing.h"
#include "runtime/system/unicode.h"

namespace spotweld::jobs::anndata {
namespace {

// One field's items, end to end, and its type as the format spells it.
struct FixedItems {
  std::size_t width;
  std::string bytes;
  Json type;
};

FixedItems fixed_numbers(int format, const Items& numbers) {
  const NewArray plain{{1}, {1}, numbers.type, {format, std::nullopt, std::nullopt}};
  const io::Bytes bytes = bytes_in(numbers.values);
  return {static_cast<std::size_t>(size_of(numbers.values.column.kind)),
          {reinterpret_cast<const char*>(bytes.data()), bytes.size()},
          zarr::parse_object(node_for(numbers.name, plain).text).at(format == 2 ? "dtype" : "data_type")};
}

FixedItems fixed_strings(int format, const Items& strings) {
  std::vector<std::u32string> texts;
  std::size_t longest = 1;
  for (const std::string& text : runtime::strings_in(strings.values))
    longest = std::max(longest, texts.emplace_back(io::decode_utf8(text).value()).size());
  FixedItems fixed{longest * sizeof(char32_t), {}, fmt::format("<U{}", longest)};
  if (format == 3)
    fixed.type = {{"name", "fixed_length_utf32"}, {"configuration", {{"length_bytes", fixed.width}}}};
  for (std::u32string& text : texts) {
    text.resize(longest);
    fixed.bytes.append(reinterpret_cast<const char*>(text.data()), fixed.width);
  }
  return fixed;
}

std::string zeros_in_base64(std::size_t count) {
  const std::size_t padding = (3 - count % 3) % 3;
  return std::string((count + padding) / 3 * 4 - padding, 'A') + std::string(padding, '=');
}

}  // namespace

void write_records(const std::filesystem::path& folder, Json metadata, const std::vector<Items>& fields,
                   const std::string& attributes) {
  const int format = metadata.at("zarr_format");
  std::vector<FixedItems> columns;
  Json types = Json::array();
  std::size_t width = 0;
  for (const Items& field : fields) {
    columns.push_back(field.type.is_string() ? fixed_strings(format, field) : fixed_numbers(format, field));
    types.push_back(Json::array({field.name, columns.back().type}));
    width += columns.back().width;
  }
  if (format == 2) {
    metadata["dtype"] = types;
  } else {
    metadata["data_type"] = {{"name", "structured"}, {"configuration", {{"fields", types}}}};
    metadata["codecs"][0]["configuration"] = {{"endian", "little"}};
  }
  metadata["fill_value"] = zeros_in_base64(width);
  const auto store = std::make_shared<const zarr::FolderStore>(folder, zarr::Syncing::deferred);
  zarr::create_node(*store, folder, {zarr::NodeKind::array, format, metadata.dump(2)}, attributes);

  std::string chunk;
  for (std::int64_t i = 0; i < fields.front().values.length; ++i) {
    for (const FixedItems& column : columns) chunk.append(column.bytes, i * column.width, column.width);
  }
  if (chunk.empty()) return;
  const zarr::Metadata stored = zarr::load_array(store).metadata;
  zarr::Coder coder;
  const std::string key = stored.key_of(Extents(stored.shape.size()));
  std::error_code ignored;  // Writing the file fails too, and says why.
  std::filesystem::create_directories((folder / key).parent_path(), ignored);
  store->replace(key, coder.encode(stored.stages, std::as_bytes(std::span(chunk))));
}

}  // namespace spotweld::jobs::anndata
