#include "runtime/io/zarr/metadata/anndata.h"

#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/io/zarr/store/node.h"

namespace spotweld::io::zarr {
namespace {

template <class Read>
auto read_attributes(const Store& group, const Read& read) {
  const std::string text = load_attributes(group, load_node(group, NodeKind::group));
  try {
    return read(parse_object(text));
  } catch (const Fault& fault) {
    fail(group.name(""), std::string("the attribute ") + fault.what());
  }
}

}  // namespace

SparseLayout load_sparse_layout(const Store& group) {
  return read_attributes(group, [](const Json& attributes) {
    const bool is_by_columns = is_second_choice(attributes, "encoding-type", "csr_matrix", "csc_matrix");
    const Extents shape = extents_member(attributes, "shape", 0);
    if (shape.size() != 2) reject("shape", shape, "two integers");
    return SparseLayout{shape[0], shape[1], is_by_columns};
  });
}

std::string csr_attributes(std::int64_t rows, std::int64_t columns) {
  return Json{{"encoding-type", "csr_matrix"}, {"encoding-version", "0.1.0"}, {"shape", {rows, columns}}}
      .dump();
}

std::string group_attribute(const std::filesystem::path& group, const char* name) try {
  if (!has_metadata(group)) return "";
  return read_attributes(FolderStore(group),
                         [&](const Json& attributes) { return text_member(attributes, name, ""); });
} catch (const Error&) {
  return "";
}

std::string load_index_name(const Store& group) {
  return read_attributes(group, [](const Json& attributes) { return text_member(attributes, "_index"); });
}

}  // namespace spotweld::io::zarr
