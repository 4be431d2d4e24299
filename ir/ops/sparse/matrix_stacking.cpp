#include "ir/ops/sparse/matrix_stacking.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "ir/analysis/lengths.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_arithmetic.h"
#include "ir/ops/sparse/matrix_forms.h"

namespace spotweld::ir::ops {
namespace {

Exprs with_common_values(std::string_view operation, Exprs matrices) {
  if (matrices.empty()) type_error(operation, "takes at least one matrix");
  ScalarKind kind = ScalarKind::boolean;
  for (const Expr& matrix : matrices) {
    rows_of(operation, matrix);
    kind = promoted_kind(operation, kind, value_type(matrix.type()).scalar());
  }
  for (Expr& matrix : matrices) {
    if (value_type(matrix.type()) != kind)
      matrix = map_entries(matrix, [&](const Expr& entry) { return cast(kind, entry[2]); });
  }
  return matrices;
}

ScalarKind kind_for_all_columns(const Exprs& matrices) {
  constexpr std::int64_t kTooMany = std::int64_t{std::numeric_limits<std::int32_t>::max()} + 1;
  std::int64_t count = 0;
  for (const Expr& matrix : matrices) {
    const std::int64_t unbounded = column_kind(matrix.type()) == ScalarKind::i32 ? 0 : kTooMany;
    count += std::min(size_bound(column_count_of(matrix), 0).value_or(unbounded), kTooMany);
  }
  return index_kind_for(count);
}

// Rows that are each the rows of `matrices`, end to end. `starts` has each one's first column.
Expr joined_rows(const Exprs& matrices, const Exprs& starts, const Expr& height, ScalarKind kind) {
  Exprs all;
  for (const Expr& matrix : matrices) all.push_back(part_of(matrix, kRows));
  all.push_back(map(range(height), std::identity()));  // So its check comes before that of the zip.
  return map(zip(all), [&](const Expr& rows) {
    Expr row = appender(Type::structure({kind, value_type(matrices[0].type())}));
    for (std::size_t i = 0; i < matrices.size(); ++i) {
      row = for_each(field(rows, i), row, [&](const Expr& b, const Expr&, const Expr& entry) {
        return merge(b, tuple({cast(kind, entry[0]) + cast(kind, starts[i]), entry[1]}));
      });
    }
    return result(row);
  });
}

}  // namespace

Expr vstack(const Exprs& matrices) { return stacked(with_common_values("vstack", matrices)); }

Expr hstack(const Exprs& matrices) {
  Exprs parts = with_common_values("hstack", matrices);
  if (parts.size() == 1) return parts[0];
  const Failure unequal{ErrorCode::invalid_value, "hstack", "the matrices have {0} and {1} rows"};
  Expr height = row_count_of(parts[0]);
  Expr is_canonical = literal(true);
  Exprs starts = {integer(0)};
  Exprs sources;
  for (const Expr& part : parts) {
    height = check(height == row_count_of(part), height, unequal, {height, row_count_of(part)});
    is_canonical = is_canonical & part_of(part, kIsCanonical);
    starts.push_back(starts.back() + column_count_of(part));
    if (const std::optional<Expr> source = known_transpose(part)) sources.push_back(*source);
  }
  if (sources.size() == parts.size()) {
    for (Expr& source : sources)
      source = tuple({part_of(source, kRows), height, part_of(source, kIsCanonical)});
    const Expr turned = transpose(stacked(sources));
    return tuple({part_of(turned, kRows), column_count_of(turned), is_canonical});
  }
  const ScalarKind kind = kind_for_all_columns(parts);
  const Expr width = checked_width("hstack", starts.back(), kind);
  return tuple({validated(width, joined_rows(parts, starts, height, kind)), width, is_canonical});
}

void declare_matrix_stacking(Operations& operations) {
  operations.add("vstack(matrices...)", "One below another. Their values are promoted to one type",
                 [](const Call& a) { return vstack(a.values); });
  operations.add("hstack(matrices...)", "Side by side, likewise",
                 [](const Call& a) { return hstack(a.values); });
}

}  // namespace spotweld::ir::ops
