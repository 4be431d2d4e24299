#include "runtime/io/zarr/metadata/anndata.h"

#include <spotweld/anndata.h>
#include <spotweld/matrix.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/zarr_access.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld {
namespace {

namespace zarr = io::zarr;

AnyLazy read_vector(const ZarrArray& array) {
  if (array.shape().size() != 1) io::fail(array.path(), "it must have one axis");
  return array.read();
}

Array<std::string> read_names(const ZarrArray& array) {
  if (!array.type().is_string())
    io::fail(array.path(), "it holds " + array.type().to_string() + ", and not names",
             ErrorCode::type_mismatch);
  return Array<std::string>(read_vector(array));
}

// pandas' own type of string is stored as values beside a mask.
Array<std::string> read_strings(const ZarrGroup& group, const std::string& name) {
  return read_names(group.array(group.has_group(name) ? name + "/values" : name));
}

Array<std::string> read_categorical(const ZarrGroup& group, const std::string& operation) {
  const ir::Expr names = detail::unwrap(read_strings(group, "categories"));
  const ir::Expr codes =
      ir::ops::as_positions(operation, "codes", detail::unwrap(read_vector(group.array("codes"))));
  const ir::Failure unnamed{
      ErrorCode::out_of_range, operation,
      "position {position} of the index has the code {0}, but there are {1} categories"};
  const ir::Expr checked = ir::ops::map(codes, [&](const ir::Expr& code) {
    return ir::check(ir::ops::is_within(code, ir::length(names)), ir::cast(ScalarKind::i64, code), unnamed,
                     {code, ir::length(names)});
  });
  return Array<std::string>(detail::wrap(ir::ops::gather(names, checked)));
}

Array<std::string> names_in(const ZarrGroup& store, const std::string& name) {
  // Before version 0.7, a data frame was one structured array, with the index first.
  if (store.has_array(name)) {
    const ZarrArray frame = store.array(name);
    return read_names(frame.type().is_structure() ? frame.field(frame.type().field_names().front()) : frame);
  }
  const ZarrGroup frame = store.group(name);
  const std::string index = zarr::load_index_name(*detail::store_at(frame.path()));
  if (frame.has_array(index + "/codes")) return read_categorical(frame.group(index), name + "_names");
  return read_strings(frame, index);
}

// A view may leave entries out at either end. In a store, that is a sign of a lost chunk.
AnyLazy spanning(const AnyLazy& indptr, const AnyLazy& data) {
  const ir::Expr given = ir::ops::as_positions("open_csr", "indptr", detail::unwrap(indptr));
  const ir::Expr offsets =
      ir::check(ir::length(given) > 0, given, {ErrorCode::invalid_value, "open_csr", "indptr is empty"});
  const ir::Expr first = ir::cast(ScalarKind::i64, ir::lookup(offsets, ir::integer(0)));
  const ir::Expr last = ir::cast(ScalarKind::i64, ir::lookup(offsets, ir::length(offsets) - 1));
  const ir::Expr count = ir::length(detail::unwrap(data));
  const ir::Failure partial{ErrorCode::invalid_value, "open_csr",
                            "indptr runs from {0} to {1}, but must run from 0 to {2}, the length of data"};
  return detail::wrap(ir::check((first == 0) & (last == count), offsets, partial, {first, last, count}));
}

AnyLazy read_matrix(const ZarrGroup& group) {
  const auto [rows, columns, is_by_columns] = zarr::load_sparse_layout(*detail::store_at(group.path()));
  const AnyLazy data = read_vector(group.array("data"));
  const AnyLazy stored =
      detail::csr(spanning(read_vector(group.array("indptr")), data), read_vector(group.array("indices")),
                  data, is_by_columns ? Shape(columns, rows) : Shape(rows, columns));
  return is_by_columns ? detail::transpose(stored) : stored;
}

}  // namespace

// If the group is overwritten meanwhile, the three arrays may be of two matrices.
AnyLazy open_csr(const ZarrGroup& group) {
  constexpr int kMostAttempts = 100;
  const zarr::FolderStore store(group.path());
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const zarr::Identity before = store.identity();
    const AnyLazy matrix = read_matrix(group);
    if (store.identity() == before) return matrix;
  }
  io::fail(group.path(), "it was overwritten each time that it was opened", ErrorCode::io);
}

Array<std::string> obs_names(const ZarrGroup& store) { return names_in(store, "obs"); }

Array<std::string> var_names(const ZarrGroup& store) { return names_in(store, "var"); }

}  // namespace spotweld
