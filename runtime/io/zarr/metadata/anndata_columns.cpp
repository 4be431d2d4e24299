#include "runtime/io/zarr/metadata/anndata_columns.h"

#include <algorithm>

#include "runtime/io/zarr/metadata/anndata.h"
#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/io/zarr/store/node.h"

namespace spotweld::io::zarr {

namespace fs = std::filesystem;

std::optional<fs::path> column_made_by(const fs::path& target) {
  const auto is_frame = [](const fs::path& group) {
    return group_attribute(group, kEncoding) == "dataframe";
  };
  const fs::path outer = target.parent_path();
  if (is_frame(outer)) return target;
  const auto has = [&](const char* part) { return target.filename() == part || has_metadata(outer / part); };
  const std::string encoding = group_attribute(outer, kEncoding);
  const bool is_whole = encoding == "categorical"
                            ? has("codes") && has("categories")
                            : encoding.starts_with("nullable-") && has("values") && has("mask");
  return is_whole && is_frame(outer.parent_path()) ? std::optional(outer) : std::nullopt;
}

std::optional<std::string> attributes_listing(const fs::path& column) try {
  constexpr const char* kOrder = "column-order";
  const FolderStore frame(column.parent_path());
  const std::string text = load_attributes(frame, load_node(frame, NodeKind::group));
  const Json attributes = parse_object(text);
  const Json name = column.filename().native();
  Json order = member(attributes, kOrder);
  if (order.is_null()) order = Json::array();
  if (!order.is_array()) reject(kOrder, order, "a list");
  if (member(attributes, "_index") == name || std::count(order.begin(), order.end(), name) > 0)
    return std::nullopt;
  order.push_back(name);
  return with_member(text, kOrder, order.dump(-1, ' ', true));
} catch (const Fault& fault) {
  fail(column.parent_path(), std::string("the attribute ") + fault.what());
} catch (const Json::exception&) {
  fail(column, "cannot create: a column's name must be UTF-8");
}

}  // namespace spotweld::io::zarr
