#include "runtime/io/zarr/metadata/anndata.h"

#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/io/zarr/store/node.h"

namespace spotweld::io::zarr {

std::string sparse_attributes(std::int64_t rows, std::int64_t columns, bool is_by_columns) {
  return Json{{kEncoding, is_by_columns ? "csc_matrix" : "csr_matrix"},
              {kEncodingVersion, "0.1.0"},
              {"shape", {rows, columns}}}
      .dump();
}

std::string group_attribute(const std::filesystem::path& group, const char* name) try {
  if (!has_metadata(group)) return "";
  const FolderStore store(group);
  return text_member(parse_object(load_attributes(store, load_node(store, NodeKind::group))), name, "");
} catch (const Fault&) {
  return "";
} catch (const Error&) {
  return "";
}

}  // namespace spotweld::io::zarr
