#include "runtime/jobs/anndata.h"

#include <optional>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "runtime/io/zarr/metadata/anndata.h"
#include "runtime/io/zarr/store/group.h"
#include "runtime/jobs/zarr_reading.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace fs = std::filesystem;

zarr::Array member_array(const fs::path& group, const std::string& name) {
  return array_at(zarr::member_path(group, name));
}

ir::Expr read_vector(const zarr::Array& array, const std::optional<std::string>& field = std::nullopt) {
  if (array.metadata.shape.size() != 1) io::fail(array.name(), "it must have one axis");
  return read_array(array.name(), field);
}

ir::Expr read_names(const zarr::Array& array, const std::optional<std::string>& field = std::nullopt) {
  if (const Type type = element_type_of(array, field); !type.is_string())
    io::fail(array.name(), "it holds " + type.to_string() + ", and not names", ErrorCode::type_mismatch);
  return read_vector(array, field);
}

// pandas' own type of string is stored as values beside a mask.
ir::Expr read_string_column(const fs::path& group, const std::string& name) {
  const bool has_mask = zarr::has_member(group, name, zarr::NodeKind::group);
  return read_names(member_array(group, has_mask ? name + "/values" : name));
}

ir::Expr read_categorical(const fs::path& group, const std::string& operation) {
  const ir::Expr names = read_string_column(group, "categories");
  const ir::Expr codes = ir::ops::as_positions(operation, "codes", read_vector(member_array(group, "codes")));
  const ir::Failure unnamed{
      ErrorCode::out_of_range, operation,
      "position {position} of the index has the code {0}, but there are {1} categories"};
  const ir::Expr checked = ir::ops::map(codes, [&](const ir::Expr& code) {
    return ir::check(ir::ops::is_within(code, ir::length(names)), ir::cast(ScalarKind::i64, code), unnamed,
                     {code, ir::length(names)});
  });
  return ir::ops::gather(names, checked);
}

// A view may leave entries out at either end. In a store, that is a sign of a lost chunk.
ir::Expr spanning(const ir::Expr& indptr, const ir::Expr& data) {
  const ir::Expr given = ir::ops::as_positions("open_csr", "indptr", indptr);
  const ir::Expr offsets =
      ir::check(ir::length(given) > 0, given, {ErrorCode::invalid_value, "open_csr", "indptr is empty"});
  const ir::Expr first = ir::cast(ScalarKind::i64, ir::lookup(offsets, ir::integer(0)));
  const ir::Expr last = ir::cast(ScalarKind::i64, ir::lookup(offsets, ir::length(offsets) - 1));
  const ir::Expr count = ir::length(data);
  const ir::Failure partial{ErrorCode::invalid_value, "open_csr",
                            "indptr runs from {0} to {1}, but must run from 0 to {2}, the length of data"};
  return ir::check((first == 0) & (last == count), offsets, partial, {first, last, count});
}

ir::Expr read_sparse(const fs::path& group) {
  const auto [rows, columns, is_by_columns] = zarr::load_sparse_layout(*zarr::open_store(group));
  const ir::Expr data = read_vector(member_array(group, "data"));
  const ir::Expr stored = ir::ops::csr(spanning(read_vector(member_array(group, "indptr")), data),
                                       read_vector(member_array(group, "indices")), data,
                                       ir::ops::number_input(is_by_columns ? columns : rows),
                                       ir::ops::number_input(is_by_columns ? rows : columns));
  return is_by_columns ? ir::ops::transpose(stored) : stored;
}

}  // namespace

// If the group is overwritten meanwhile, the three arrays may be of two matrices.
ir::Expr open_csr(const fs::path& group) {
  constexpr int kMostAttempts = 100;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const zarr::Identity before = zarr::open_store(group)->identity();
    const ir::Expr matrix = read_sparse(group);
    if (zarr::open_store(group)->identity() == before) return matrix;
  }
  io::fail(group, "it was overwritten each time that it was opened", ErrorCode::io);
}

ir::Expr frame_names(const fs::path& store, const std::string& frame) {
  // Before version 0.7, a data frame was one structured array, with the index first.
  if (zarr::has_member(store, frame, zarr::NodeKind::array)) {
    const zarr::Array array = member_array(store, frame);
    return array.metadata.is_structured() ? read_names(array, array.metadata.fields.front().name)
                                          : read_names(array);
  }
  const fs::path group = group_at(zarr::member_path(store, frame));
  const std::string index = zarr::load_index_name(*zarr::open_store(group));
  if (zarr::has_member(group, index + "/codes", zarr::NodeKind::array))
    return read_categorical(group_at(zarr::member_path(group, index)), frame + "_names");
  return read_string_column(group, index);
}

}  // namespace spotweld::jobs
