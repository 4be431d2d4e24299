#include "ir/ops/sparse/matrix.h"

#include <cstdint>
#include <limits>
#include <string_view>

#include <spotweld/matrix.h>

#include "bindings/cpp/operands.h"
#include "bindings/cpp/tracing.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix_arithmetic.h"
#include "ir/ops/sparse/matrix_cells.h"
#include "ir/ops/sparse/matrix_forms.h"

namespace spotweld::detail {
namespace {

namespace ops = ir::ops;

// SIZE_MAX is a common way to say "to the end", so it must not wrap.
ir::Expr as_bound(const AnyLazy& bound) {
  const ir::Expr number = unwrap(bound);
  ops::expect_integer("slice_rows", "a bound", number.type());
  const bool may_wrap = number.type() == ScalarKind::u64;
  return ir::cast(ScalarKind::i64,
                  may_wrap ? ir::min(number, std::numeric_limits<std::int64_t>::max()) : number);
}

ScalarKind product_kind(std::string_view operation, const AnyLazy& matrix, const AnyLazy& vector) {
  const Type entry = ops::rows_of(operation, unwrap(matrix)).type().element().element();
  if (!element_type(operation, "the vector", unwrap(vector)).is_scalar())
    ir::type_error(operation, "the vector is " + vector.type().to_string() + ", but must hold numbers");
  return *promote(operation, {parameter("value", entry.fields()[1]), false}, {vector, false});
}

}  // namespace

AnyLazy slice_rows(const AnyLazy& matrix, const AnyLazy& begin, const AnyLazy& end) {
  return wrap(ops::slice_rows(unwrap(matrix), as_bound(begin), as_bound(end)));
}
AnyLazy take_rows(const AnyLazy& matrix, const AnyLazy& indices) {
  return wrap(ops::take_rows(unwrap(matrix), unwrap(indices)));
}
AnyLazy take_columns(const AnyLazy& matrix, const AnyLazy& indices) {
  return wrap(ops::take_columns(unwrap(matrix), unwrap(indices)));
}
AnyLazy take_cells(const AnyLazy& matrix, const AnyLazy& rows, const AnyLazy& columns) {
  return wrap(ops::take_cells(unwrap(matrix), unwrap(rows), unwrap(columns)));
}
AnyLazy sort_indices(const AnyLazy& matrix) { return wrap(ops::sort_indices(unwrap(matrix))); }
AnyLazy sum_duplicates(const AnyLazy& matrix) { return wrap(ops::sum_duplicates(unwrap(matrix))); }
AnyLazy transpose(const AnyLazy& matrix) { return wrap(ops::transpose(unwrap(matrix))); }
AnyLazy to_csc(const AnyLazy& matrix) { return wrap(ops::to_csc(unwrap(matrix))); }
AnyLazy to_csr(const AnyLazy& matrix) { return wrap(ops::to_csr(unwrap(matrix))); }
AnyLazy to_dense(const AnyLazy& matrix) { return wrap(ops::to_dense(unwrap(matrix))); }
AnyLazy to_entries(const AnyLazy& matrix) { return wrap(ops::to_entries(unwrap(matrix))); }
AnyLazy map_entries(const AnyLazy& matrix, const Traced& function) {
  return wrap(ops::map_entries(unwrap(matrix), untyped(function)));
}
AnyLazy filter_entries(const AnyLazy& matrix, const Traced& keep) {
  return wrap(ops::filter_entries(unwrap(matrix), untyped(keep)));
}
AnyLazy row_sums(const AnyLazy& matrix) { return wrap(ops::row_sums(unwrap(matrix))); }
AnyLazy column_sums(const AnyLazy& matrix) { return wrap(ops::column_sums(unwrap(matrix))); }

AnyLazy scale_rows(const AnyLazy& matrix, const AnyLazy& factors) {
  return wrap(ops::scale_rows(unwrap(matrix), unwrap(factors), product_kind("scale_rows", matrix, factors)));
}

AnyLazy normalize_rows(const AnyLazy& matrix, const AnyLazy& total) {
  if (!total.type().is_scalar())
    ir::type_error("normalize_rows", "the total must be a number, not " + total.type().to_string());
  return wrap(ops::normalize_rows(unwrap(matrix), ir::cast(ScalarKind::f64, unwrap(total))));
}

AnyLazy matvec(const AnyLazy& matrix, const AnyLazy& vector) {
  return wrap(ops::matvec(unwrap(matrix), unwrap(vector), product_kind("matvec", matrix, vector)));
}

}  // namespace spotweld::detail
