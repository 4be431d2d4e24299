#pragma once

// The logical plan behind a `Relation`. It has no projections: a column is an expression over symbols.

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "ir/ops/relational/query/conjunct.h"
#include "ir/ops/relational/query/relation.h"

namespace spotweld::ir::ops {

using Query = std::shared_ptr<const QueryNode>;

struct ScanQuery {
  Expr table;
  Exprs columns;
  bool splits_fields = false;  ///< Otherwise the one column has whole elements.
  std::optional<std::int64_t> rows;
  std::optional<Expr> position;  ///< Stands for the row's number.
};

struct FilterQuery {
  Conjuncts conjuncts;
};

/// The inner join of any number of inputs, in an order that is still open.
struct ProductQuery {
  Conjuncts conjuncts;
};

/// Of two inputs. An inner one builds its table of the second. None is of the type `right`.
struct JoinQuery {
  JoinType type = JoinType::inner;
  Conjuncts conjuncts;
  bool keeps_order = false;  ///< That of the left rows, and then of the right ones.
  /// The columns of a side that may be missing, under nullable symbols.
  std::vector<Binding> left_columns;
  std::vector<Binding> right_columns;
  std::optional<Expr> mark;
};

struct AggregateQuery {
  std::vector<Binding> keys;
  std::vector<Measure> measures;
  Exprs results;
};

struct WindowQuery {
  Window window;
  Exprs results;
};

/// A sort, a fetch, or both.
struct SortQuery {
  std::vector<SortKey> keys;
  std::int64_t offset = 0;
  std::optional<std::int64_t> count;

  [[nodiscard]] bool drops_rows() const { return offset > 0 || count; }
};

/// The inputs end to end. With one input, it renames.
struct UnionQuery {
  std::vector<std::vector<Binding>> columns;  ///< For each input, the same symbols.
};

struct QueryNode {
  using Operation = std::variant<ScanQuery, FilterQuery, ProductQuery, JoinQuery, AggregateQuery, WindowQuery,
                                 SortQuery, UnionQuery>;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&operation);
  }

  Operation operation;
  std::vector<Query> inputs;
  Symbols symbols;  ///< Those that its rows give values to.
};

Query make_query(QueryNode::Operation operation, std::vector<Query> inputs);

/// The rows for which `conjunct` is true. It is tested as early as it can be.
Query restricted(const Query& query, const Conjunct& conjunct);

/// An equality of which each operand reads one of two sides only.
struct JoinKey {
  Expr left;
  Expr right;
  bool nulls_match = false;
};

std::optional<JoinKey> as_join_key(const Conjunct& conjunct, const Symbols& left, const Symbols& right);
/// Of a node that is a `JoinQuery`.
std::vector<JoinKey> join_keys_of(const QueryNode& join);

}  // namespace spotweld::ir::ops
