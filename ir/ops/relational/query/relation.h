#pragma once

// Relational algebra. A `Relation` only describes a query, and `to_table` plans it and writes its loops.
//
// A relation's columns are symbols: expressions that stand for their values in one row. Conditions, keys and
// new columns are written over them with any scalar operation, and may also read closed lazy graphs.
//
//   const Relation items = Relation::scan(table);
//   const Exprs& c = items.columns();
//   const Expr totals = items.filter(Condition::test(c[1] > 0))
//                           .aggregate({c[0]}, {{AggregateFunction::sum, {c[1]}}})
//                           .to_table({"item", "total"});
//
// As in SQL, the order of a join's rows is open. Scans, filters, projections, windows and `union_all` keep
// their input's order, and groups come as first seen unless a join has given the rows.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/ops/relational/query/condition.h"
#include "ir/ops/relational/query/window.h"

namespace spotweld::ir::ops {

/// The columns are the left's and then the right's, unless another is said. A side that may be missing has
/// nullable ones. For a right semi, anti, mark or single join, swap the sides.
enum class JoinType : std::uint8_t {
  inner,  ///< With no condition, it is the cross product.
  left,
  right,
  full,
  semi,   ///< The left's columns, of its rows that have a match.
  anti,   ///< The same, of those that have none.
  mark,   ///< The left's, and a bool?: true if a row matches, else null if the condition was null for any.
  single  ///< As `left`, but a second match is an error.
};

/// Rows are equal if each column is not distinct. The kinds that end in `all` count copies, as SQL's do.
enum class SetOperation : std::uint8_t {
  union_all,
  union_distinct,
  intersect_all,
  intersect_distinct,
  except_all,
  except_distinct
};

struct QueryNode;

/// Immutable, and cheap to copy.
class Relation {
 public:
  /// A vector of structs has a column for each field, and any other vector has one. `rows` is a guess at its
  /// length, for when the graph does not tell.
  static Relation scan(const Expr& table, std::optional<std::int64_t> rows = std::nullopt);
  /// The same, with each row's position as a last column.
  static Relation numbered_scan(const Expr& table);
  /// The one column has whole elements.
  static Relation of_elements(const Expr& vector);

  [[nodiscard]] const Exprs& columns() const { return columns_; }

  /// The same rows under new symbols. A relation that is joined with itself needs them for one side.
  [[nodiscard]] Relation alias() const;

  /// Exactly these columns. One that nothing reads is never computed.
  [[nodiscard]] Relation project(Exprs columns) const;
  /// The parts of an AND are tested in any order, but one that can fail only after those before it.
  [[nodiscard]] Relation filter(const Condition& condition) const;
  /// `condition` reads the columns of both sides.
  [[nodiscard]] Relation join(JoinType type, const Relation& right, const Condition& condition) const;
  /// The same in the order of the left rows, and then of the right ones. The table is always of the right.
  [[nodiscard]] Relation ordered_join(JoinType type, const Relation& right, const Condition& condition) const;

  /// The keys and then the measures, for each distinct key. With no keys there is always one row.
  [[nodiscard]] Relation aggregate(const Exprs& keys, const std::vector<Measure>& measures) const;
  /// The same for each set of positions among `keys`, in turn. A key is null where its set lacks it, and a
  /// last column has the set's position as an i32.
  [[nodiscard]] Relation aggregate(const Exprs& keys, const std::vector<std::vector<std::size_t>>& sets,
                                   const std::vector<Measure>& measures) const;
  /// Its columns, and then one for each function.
  [[nodiscard]] Relation window(const Window& window) const;

  /// Stable.
  [[nodiscard]] Relation sort(const std::vector<SortKey>& keys) const;
  /// Up to `count` rows, or all, after the first `offset`. Neither is negative.
  [[nodiscard]] Relation fetch(std::int64_t offset, std::optional<std::int64_t> count) const;

  /// The columns at each position need a common type.
  [[nodiscard]] Relation combine(SetOperation operation, const Relation& other) const;

  /// The lazy graph of the rows, as a vector of structs. There is a name for each column, or none.
  [[nodiscard]] Expr to_table(const std::vector<std::string>& names = {}) const;
  /// The same of one column, as a vector of its values.
  [[nodiscard]] Expr to_vector() const;
  /// A scalar subquery: the one column of the one row, or null if there is no row. Several are an error.
  /// An aggregate with no keys gives its own type.
  [[nodiscard]] Expr to_scalar() const;

 private:
  Relation(std::shared_ptr<const QueryNode> node, Exprs columns);
  [[nodiscard]] Relation joined_with(JoinType type, const Relation& other, const Condition& condition,
                                     bool keeps_order) const;

  std::shared_ptr<const QueryNode> node_;
  Exprs columns_;
};

}  // namespace spotweld::ir::ops
