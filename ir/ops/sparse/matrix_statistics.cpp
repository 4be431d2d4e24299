#include "ir/ops/sparse/matrix_statistics.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ir/core/combiner.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_cells.h"
#include "ir/ops/sparse/matrix_layout.h"

namespace spotweld::ir::ops {
namespace {

/// How a statistic totals values, in one pass and in any order.
struct CellTotal {
  Expr blank;
  UnaryFunction enter;  ///< value -> total
  Combiner combiner;
  BinaryFunction finish;  ///< (total, f64 number of cells) -> statistic
  /// If there is one, it gives a whole row's total faster.
  UnaryFunction of_row;
};

Expr as_double(const Expr& number) { return cast(ScalarKind::f64, number); }

Expr reduce_values(const Expr& row, const UnaryFunction& function, const Combiner& combiner) {
  return reduce(map(row, [&](const Expr& entry) { return function(entry[1]); }), combiner);
}

Combiner commutative_combiner(const Expr& blank, const BinaryFunction& combine) {
  const Exprs two = {variable("left", blank.type()), variable("right", blank.type())};
  return Combiner(
      CustomCombiner{.identity = blank, .function = {two, combine(two[0], two[1])}, .is_commutative = true});
}

ScalarKind float_kind_for(ScalarKind value) { return is_float(value) ? value : ScalarKind::f64; }

CellTotal total_for_sum(ScalarKind value) {
  using enum ScalarKind;
  const ScalarKind whole = value == boolean || is_signed(value) ? i64 : u64;
  const ScalarKind kind = is_float(value) ? f64 : whole;
  return {constant(kind, 0), [=](const Expr& x) { return cast(kind, x); }, BinaryOp::add,
          [=](const Expr& sum, const Expr&) { return cast(is_float(value) ? value : kind, sum); }};
}

CellTotal total_for_mean(ScalarKind value) {
  return {literal(0.0), as_double, BinaryOp::add,
          [=](const Expr& sum, const Expr& cells) { return cast(float_kind_for(value), sum / cells); }};
}

CellTotal total_for_count() {
  return {integer(0), [](const Expr& x) { return cast(ScalarKind::i64, cast(ScalarKind::boolean, x)); },
          BinaryOp::add, [](const Expr& count, const Expr&) { return count; }};
}

// Two of {count, mean, sum of squared deviations}, by the formula of Chan, Golub and LeVeque. Unlike a sum of
// squares, it loses nothing to a large mean.
Expr pooled_moments(const Expr& left, const Expr& right) {
  Names names;
  const Expr count = names("count", left[0] + right[0]);
  const Expr share = names("share", right[0] / if_else(count == 0, literal(1.0), count));
  const Expr gap = names("gap", right[1] - left[1]);
  return names.in(
      tuple({count, left[1] + gap * share, left[2] + right[2] + gap * (gap * (left[0] * share))}));
}

CellTotal total_for_variance(ScalarKind value, double ddof, bool takes_root) {
  const Expr zero = literal(0.0);
  const Expr blank = tuple({zero, zero, zero});
  const auto finish = [=](const Expr& stored, const Expr& cells) {
    const Expr zeros = cells - stored[0];
    const Expr squares = stored[2] + stored[1] * (stored[1] * (stored[0] * zeros / cells));
    const Expr variance = squares / max(cells - number_input(ddof), 0);
    return cast(float_kind_for(value), takes_root ? unary(UnaryOp::sqrt, variance) : variance);
  };
  const auto of_row = [](const Expr& row) {
    const Expr mean = reduce_values(row, as_double, BinaryOp::add) / as_double(max(length(row), 1));
    const auto squared_gap = [&](const Expr& x) { return (as_double(x) - mean) * (as_double(x) - mean); };
    return tuple({as_double(length(row)), mean, reduce_values(row, squared_gap, BinaryOp::add)});
  };
  return {blank, [=](const Expr& x) { return tuple({literal(1.0), as_double(x), zero}); },
          commutative_combiner(blank, pooled_moments), finish, of_row};
}

// Of {extreme, number of entries}, which tells whether there is also a zero that is not stored.
CellTotal total_for_extreme(ScalarKind value, BinaryOp op) {
  const Expr blank = tuple({literal(identity(op, value)), integer(0)});
  const auto combine = [=](const Expr& left, const Expr& right) {
    return tuple({binary(op, left[0], right[0]), left[1] + right[1]});
  };
  const auto finish = [=](const Expr& stored, const Expr& cells) {
    const Failure empty{ErrorCode::invalid_value, op == BinaryOp::min ? "min" : "max",
                        "an axis with no cells has no extreme"};
    const Expr with_zero = binary(op, stored[0], constant(value, 0));
    return check(cells > 0, if_else(as_double(stored[1]) < cells, with_zero, stored[0]), empty);
  };
  return {blank, [](const Expr& x) { return tuple({x, integer(1)}); }, commutative_combiner(blank, combine),
          finish,
          [=](const Expr& row) { return tuple({reduce_values(row, std::identity(), op), length(row)}); }};
}

CellTotal total_for(const Expr& matrix, Statistic statistic, double ddof) {
  const ScalarKind value = value_type(matrix.type()).scalar();
  if (statistic == Statistic::sum) return total_for_sum(value);
  if (statistic == Statistic::mean) return total_for_mean(value);
  if (statistic == Statistic::count_nonzero) return total_for_count();
  if (statistic == Statistic::var || statistic == Statistic::std)
    return total_for_variance(value, ddof, statistic == Statistic::std);
  return total_for_extreme(value, statistic == Statistic::min ? BinaryOp::min : BinaryOp::max);
}

// With entries that the statistic may take one by one.
Expr entries_for(std::string_view operation, const Expr& matrix, Statistic statistic) {
  const bool is_linear = statistic == Statistic::sum || statistic == Statistic::mean;
  return is_linear ? with_addable_entries(operation, matrix) : with_distinct_cells(operation, matrix);
}

// `position` is a function of a row and a column.
Expr totals_at(const Expr& matrix, const CellTotal& total, const Expr& count,
               const BinaryFunction& position) {
  return scatter_entries(matrix, total.blank, count, total.combiner,
                         [&](const Expr& b, const Expr& row, const Expr& column, const Expr& value) {
                           return merge(b, tuple({position(row, column), total.enter(value)}));
                         });
}

Expr totals_of_columns(const Expr& matrix, const CellTotal& total);

Expr totals_of_rows(const Expr& matrix, const CellTotal& total) {
  return concat_over_parts(matrix, [&](const Expr& part) {
    if (const std::optional<Expr> source = stored_columns(part)) return totals_of_columns(*source, total);
    return map(part_of(part, kRows), [&](const Expr& row) {
      return total.of_row ? total.of_row(row) : reduce_values(row, total.enter, total.combiner);
    });
  });
}

Expr totals_of_columns(const Expr& matrix, const CellTotal& total) {
  if (const std::optional<Expr> source = stored_columns(matrix)) return totals_of_rows(*source, total);
  return totals_at(matrix, total, column_count_of(matrix),
                   [](const Expr& /*row*/, const Expr& column) { return column; });
}

Expr finished_totals(const Expr& totals, const CellTotal& total, const Expr& cells) {
  return map(totals, [&](const Expr& one) { return total.finish(one, as_double(cells)); });
}

Expr matrix_statistic(const Expr& matrix, Statistic statistic, double ddof) {
  const Expr entries = entries_for("matrix_statistic", matrix, statistic);
  const CellTotal total = total_for(matrix, statistic, ddof);
  const Expr all = fold_entries(
      entries, total.blank,
      [&](const Expr& so_far) { return merge(merger(so_far.type(), total.combiner), so_far); },
      [&](const Expr& b, const Expr&, const Expr&, const Expr& value) {
        return merge(b, total.enter(value));
      });
  return total.finish(all, as_double(row_count_of(matrix)) * as_double(column_count_of(matrix)));
}

Expr group_statistics(const Expr& matrix, const Expr& labels, Statistic statistic, double ddof) {
  const Expr entries = entries_for("group_by", matrix, statistic);
  expect_key("group_by", element_type("group_by", "the list of labels", labels));
  const Expr index = key_set(labels);
  const Expr groups = map(one_for_each("group_by", "row", labels, row_count_of(matrix)),
                          [&](const Expr& label) { return find_key(index, label); });
  const Expr keys = first_keys(labels);
  const Expr sizes = collect(map(groups, [](const Expr& group) { return tuple({group, integer(1)}); }),
                             vecmerger(repeated(integer(0), length(keys)), BinaryOp::add));
  const CellTotal total = total_for(matrix, statistic, ddof);
  const Expr width = column_count_of(matrix);
  const Expr totals =
      totals_at(entries, total, checked_area("group_by", length(keys), width),
                [&](const Expr& row, const Expr& column) { return lookup(groups, row) * width + column; });
  return tuple({keys, map_with_index(totals, [&](const Expr& i, const Expr& one) {
                  return total.finish(one, as_double(lookup(sizes, i / width)));
                })});
}

}  // namespace

Expr row_statistics(const Expr& matrix, Statistic statistic, double ddof) {
  const Expr entries = entries_for("row_statistics", matrix, statistic);
  const CellTotal total = total_for(matrix, statistic, ddof);
  return finished_totals(totals_of_rows(entries, total), total, column_count_of(matrix));
}

Expr column_statistics(const Expr& matrix, Statistic statistic, double ddof) {
  const Expr entries = entries_for("column_statistics", matrix, statistic);
  const CellTotal total = total_for(matrix, statistic, ddof);
  return finished_totals(totals_of_columns(entries, total), total, row_count_of(matrix));
}

void declare_matrix_statistics(Operations& operations) {
  operations.add("row_sums(matrix)", "Each row's sum. Integers add in 64 bits, and floats keep their type",
                 [](const Call& a) {
                   rows_of("row_sums", a[0]);
                   return row_statistics(a[0], Statistic::sum);
                 });
  operations.add("column_sums(matrix)", "Each column's sum, likewise", [](const Call& a) {
    rows_of("column_sums", a[0]);
    return column_statistics(a[0], Statistic::sum);
  });
  const std::string options = "statistic: sum|mean|var|std|min|max|count_nonzero, ddof: f64 = 0)";
  const auto with_options = [](Expr (*build)(const Expr&, Statistic, double)) {
    return [=](const Call& a) {
      return build(a[0], a.option<Statistic>("statistic"), a.option<double>("ddof"));
    };
  };
  operations.add("row_statistics(matrix, " + options, "That of each row's cells, stored or not",
                 with_options(row_statistics));
  operations.add("column_statistics(matrix, " + options, "That of each column's",
                 with_options(column_statistics));
  operations.add("matrix_statistic(matrix, " + options, "That of all cells", with_options(matrix_statistic));
  operations.add(
      "group_statistics(matrix, labels, " + options,
      "`{labels as first seen, for each of them that of each column over its rows}`", [](const Call& a) {
        return group_statistics(a[0], a[1], a.option<Statistic>("statistic"), a.option<double>("ddof"));
      });
}

}  // namespace spotweld::ir::ops
