#include "runtime/formats/zarr/anndata.h"

#include <spotweld/anndata.h>
#include <spotweld/matrix.h>

#include "bindings/cpp/zarr_access.h"

namespace spotweld {
namespace {

namespace zarr = formats::zarr;

AnyLazy read_vector(const ZarrArray& array) {
  if (array.shape().size() != 1) formats::fail(array.path(), "it must have one axis");
  return array.read();
}

ZarrArray index_of(const ZarrGroup& store, const std::string& name) {
  // Before version 0.7, a data frame was one structured array, with the index first.
  if (store.has_array(name)) {
    const ZarrArray frame = store.array(name);
    return frame.type().is_structure() ? frame.field(frame.type().field_names().front()) : frame;
  }
  const ZarrGroup frame = store.group(name);
  const std::string index = zarr::load_index_name(*detail::store_at(frame.path()));
  // pandas' own type of string is stored as values beside a mask.
  return frame.array(frame.has_group(index) ? index + "/values" : index);
}

Array<std::string> names_in(const ZarrGroup& store, const std::string& frame) {
  const ZarrArray index = index_of(store, frame);
  if (!index.type().is_string())
    formats::fail(index.path(), "it holds " + index.type().to_string() + ", and not names",
                  ErrorCode::type_mismatch);
  return Array<std::string>(read_vector(index));
}

}  // namespace

AnyLazy open_csr(const ZarrGroup& group) {
  const auto [rows, columns, is_by_columns] = zarr::load_sparse_layout(*detail::store_at(group.path()));
  const AnyLazy stored = detail::csr(read_vector(group.array("indptr")), read_vector(group.array("indices")),
                                     read_vector(group.array("data")),
                                     is_by_columns ? Shape(columns, rows) : Shape(rows, columns));
  return is_by_columns ? detail::transpose(stored) : stored;
}

Array<std::string> obs_names(const ZarrGroup& store) { return names_in(store, "obs"); }

Array<std::string> var_names(const ZarrGroup& store) { return names_in(store, "var"); }

}  // namespace spotweld
