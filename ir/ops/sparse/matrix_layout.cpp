#include "ir/ops/sparse/matrix_layout.h"

#include <algorithm>
#include <string_view>

#include "ir/analysis/annotations.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"

namespace spotweld::ir::ops {
namespace {

// Annotations on a matrix's rows.
constexpr std::string_view kTransposeOf = "transpose of";
constexpr std::string_view kCellsByColumns = "cells by columns";
constexpr std::string_view kStackOf = "stack of";

Expr rows_with_columns_as(ScalarKind kind, const Expr& matrix) {
  const Expr rows = part_of(matrix, kRows);
  if (column_kind(matrix.type()) == kind) return rows;
  return map(rows, [&](const Expr& row) {
    return map(row, [&](const Expr& entry) { return tuple({cast(kind, entry[0]), entry[1]}); });
  });
}

Expr part_in_stored_layout(const Expr& part, const Expr& first, const LayoutForms& forms) {
  const std::optional<Expr> source = stored_columns(part);
  if (!source || !forms.by_columns) return forms.by_rows(part, first);
  const Expr columns = forms.by_columns(*source, first);
  // The rows of a transpose are sorted, and must stay so for it to stand for the result.
  if (!known_transpose(part) || !forms.keeps_order) return with_columns(forms.by_rows(part, first), columns);
  const Expr turned = transpose(columns);
  return tuple({part_of(turned, kRows), column_count_of(turned),
                part_of(part, kIsCanonical) | part_of(turned, kIsCanonical)});
}

}  // namespace

Expr end_to_end(const Exprs& vectors) {
  Expr all = appender(vectors[0].type().element());
  for (const Expr& vector : vectors) all = merge_all(vector, all);
  return result(all);
}

Expr as_transpose_of(const Expr& rows, const Expr& source) { return annotate(rows, kTransposeOf, {source}); }

std::optional<Expr> known_transpose(const Expr& matrix) {
  const auto source = annotation(part_of(matrix, kRows), kTransposeOf);
  return source ? std::optional(source->front()) : std::nullopt;
}

// The checks in an annotation's operands run, which would read the matrix once more. So `source` stands in a
// branch that is never taken.
Expr with_columns(const Expr& matrix, const Expr& source) {
  const Expr dormant = if_else(literal(false), validated(source, tuple({})), tuple({}));
  return with_rows(matrix, annotate(part_of(matrix, kRows), kCellsByColumns, {dormant}));
}

std::optional<Expr> stored_columns(const Expr& matrix) {
  const auto dormant = annotation(part_of(matrix, kRows), kCellsByColumns);
  if (!dormant) return known_transpose(matrix);
  return dormant->front().as<If>()->on_true.body.as<GetField>()->structure.as<MakeStruct>()->values[0];
}

Expr stacked(const Exprs& parts) {
  if (parts.size() == 1) return parts[0];
  const Failure unequal{ErrorCode::invalid_value, "vstack", "the matrices have {0} and {1} columns"};
  Expr width = column_count_of(parts[0]);
  Expr is_canonical = literal(true);
  ScalarKind kind = ScalarKind::i32;
  Exprs leaves;
  for (const Expr& part : parts) {
    width = check(width == column_count_of(part), width, unequal, {width, column_count_of(part)});
    is_canonical = is_canonical & part_of(part, kIsCanonical);
    kind = std::max(kind, column_kind(part.type()));
    for (const Expr& leaf : stacked_parts(part)) leaves.push_back(leaf);
  }
  Exprs rows;
  for (const Expr& leaf : leaves) rows.push_back(rows_with_columns_as(kind, leaf));
  return tuple({annotate(end_to_end(rows), kStackOf, leaves), width, is_canonical});
}

Exprs stacked_parts(const Expr& matrix) {
  const auto parts = annotation(part_of(matrix, kRows), kStackOf);
  return parts ? Exprs(parts->begin(), parts->end()) : Exprs{matrix};
}

Expr in_stored_layout(const Expr& matrix, const LayoutForms& forms) {
  Exprs results;
  Expr first = integer(0);
  for (const Expr& part : stacked_parts(matrix)) {
    results.push_back(part_in_stored_layout(part, first, forms));
    first = first + row_count_of(part);
  }
  return stacked(results);
}

Expr concat_over_parts(const Expr& matrix, const UnaryFunction& function) {
  Exprs vectors;
  for (const Expr& part : stacked_parts(matrix)) vectors.push_back(function(part));
  if (vectors.size() == 1) return vectors[0];
  return validated(column_count_of(matrix), end_to_end(vectors));
}

// Each part has a builder of its own, so that its loop can fuse with others over that part.
Expr fold_entries(const Expr& matrix, Expr total, const UnaryFunction& resume, const EntryBody& body) {
  Expr first = integer(0);
  for (const Expr& part : stacked_parts(matrix)) {
    const auto turned = [&](const Expr& b, const Expr& column, const Expr& row, const Expr& value) {
      return body(b, first + row, column, value);
    };
    const auto fold_row = [&](const Expr& outer, const Expr& number, const Expr& row) {
      return for_each(row, outer, [&](const Expr& b, const Expr&, const Expr& entry) {
        return body(b, first + number, cast(ScalarKind::i64, entry[0]), entry[1]);
      });
    };
    const std::optional<Expr> source = stored_columns(part);
    total = source ? fold_entries(*source, total, resume, turned)
                   : result(for_each(part_of(part, kRows), resume(total), fold_row));
    first = first + row_count_of(part);
  }
  return total;
}

Expr scatter_entries(const Expr& matrix, const Expr& blank, const Expr& count, const Combiner& combiner,
                     const EntryBody& body) {
  const auto resume = [&](const Expr& totals) { return vecmerger(totals, combiner); };
  return fold_entries(matrix, repeated(blank, count), resume, body);
}

}  // namespace spotweld::ir::ops
