#include <algorithm>

#include <fmt/format.h>

#include <spotweld/sparse.h>

#include "bindings/cpp/access.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "ir/ops/sparse/scatter_csr.h"

namespace spotweld::detail {
namespace {

namespace ops = ir::ops;

ops::MatrixShape shape_inputs(const char* operation, Shape shape) {
  if (shape.rows < 0 || shape.columns < 0) {
    throw Error(ErrorCode::invalid_value, operation,
                fmt::format("the shape ({}, {}) is negative", shape.rows, shape.columns));
  }
  return {scalar_input(shape.rows), scalar_input(shape.columns),
          ops::index_kind_for(std::max(shape.rows, shape.columns))};
}

// A result has no context, and the one that made it may have been told to start no thread.
Indices stored_as(ScalarKind kind, const Value& positions) {
  if (positions.type().element() == kind) return Indices(positions);
  static const auto* const kOnCallersThread = new Context({.threads = 1});
  return Indices(kOnCallersThread->evaluate(cast(kind, AnyLazy(positions))));
}

}  // namespace

std::optional<ScalarKind> matrix_kind(const Type& type) {
  return ops::is_matrix(type) ? std::optional(ops::value_type(type).scalar()) : std::nullopt;
}

// Where the number of entries was not known when the graph was built, or a view's own types call for another
// width, that costs one more pass.
AnyCsr decode_matrix(const Value& value) {
  const Value rows = value[ops::kRows];
  const Value entries = rows.elements();
  const Shape shape(rows.size(), value[ops::kColumnCount].as<std::int64_t>());
  const ScalarKind kind = ops::index_kind_for(std::max({shape.rows, shape.columns, entries.size()}));
  return {stored_as(kind, rows.offsets()), stored_as(kind, entries.column(0)), entries.column(1), shape,
          value[ops::kIsCanonical].as<bool>()};
}

AnyLazy csr(const AnyLazy& indptr, const AnyLazy& indices, const AnyLazy& data, Shape shape,
            bool is_canonical) {
  const ops::MatrixShape sizes = shape_inputs("csr", shape);
  return wrap(
      ops::csr(unwrap(indptr), unwrap(indices), unwrap(data), sizes.rows, sizes.columns, is_canonical));
}

AnyLazy as_csc(const AnyLazy& transposed) { return wrap(ops::as_csc(unwrap(transposed))); }
bool is_csc(const Type& type) { return ops::is_csc(type); }

AnyLazy from_dense(const AnyLazy& values, Shape shape) {
  const ops::MatrixShape sizes = shape_inputs("from_dense", shape);
  if (std::int64_t cells = 0; __builtin_mul_overflow(shape.rows, shape.columns, &cells)) {
    throw Error(ErrorCode::invalid_value, "from_dense",
                fmt::format("the shape ({}, {}) is too large for an array", shape.rows, shape.columns));
  }
  return wrap(ops::from_dense(unwrap(values), sizes));
}

AnyLazy scatter_csr(const AnyLazy& entries, Shape shape, CsrOptions options) {
  const ir::Expr matrix =
      ops::scatter_csr(unwrap(entries), shape_inputs("scatter_csr", shape).holding(unwrap(entries)));
  return wrap(ops::tidied(matrix, options.sort_indices, options.sum_duplicates));
}

}  // namespace spotweld::detail
