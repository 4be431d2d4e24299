#include <algorithm>

#include <spotweld/matrix.h>
#include <spotweld/sparse.h>

#include "bindings/cpp/access.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "ir/ops/sparse/matrix_stacking.h"

namespace spotweld::detail {
namespace {

namespace ops = ir::ops;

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

bool is_csc(const Type& type) { return ops::is_csc(type); }

}  // namespace spotweld::detail

namespace spotweld {

Lazy<AnyCsr> vstack(const std::vector<AnyLazy>& matrices) {
  return Lazy<AnyCsr>(detail::wrap(ir::ops::vstack(detail::unwrap(matrices))));
}

Lazy<AnyCsr> hstack(const std::vector<AnyLazy>& matrices) {
  return Lazy<AnyCsr>(detail::wrap(ir::ops::hstack(detail::unwrap(matrices))));
}

}  // namespace spotweld
