#pragma once

// What the readers of expressions and of relations share.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bindings/substrait/declarations.h"
#include "bindings/substrait/typed.h"
#include "ir/ops/relational/query/relation.h"

namespace spotweld::substrait {

/// A relation, and the plan's type for each of its columns.
struct Rows {
  [[nodiscard]] std::vector<Typed> columns() const {
    std::vector<Typed> all;
    for (const Type& type : types) all.push_back({relation.columns()[all.size()], type});
    return all;
  }

  ir::ops::Relation relation;
  std::vector<Type> types;
};

/// `relation`, with exactly these columns.
inline Rows projected(const ir::ops::Relation& relation, const std::vector<Typed>& columns) {
  Rows rows{relation.project(values_of(columns))};
  for (const Typed& column : columns) rows.types.push_back(column.type);
  return rows;
}

/// How much of something a plan may have. The planner recurses over it, or takes more than linear time.
class Allowance {
 public:
  Allowance(std::int64_t most, std::string_view what) : most_(most), what_(what) {}

  void spend(const Encoded& place, std::int64_t count = 1) {
    spent_ += count;
    if (spent_ > most_)
      place.refuse("a plan with more than " + std::to_string(most_) + " " + std::string(what_));
  }

 private:
  std::int64_t most_;
  std::string_view what_;
  std::int64_t spent_ = 0;
};

/// One Plan or ExtendedExpression, while it is read.
struct Reading {
  Declarations declarations;
  std::map<std::string, ir::Expr> tables;
  /// By their bytes, so that equal literals are one node, and so equal expressions are seen to be equal.
  std::map<std::string_view, Typed> literals;
  std::vector<Encoded> subtrees;  ///< The Rels that a ReferenceRel can name.

  Allowance steps{2000, "relations, grouping sets and window functions"};
  Allowance joins{100, "joins"};
  Allowance conditions{5000, "conditions in its filters and joins"};
  Allowance repeated_bytes{1'000'000, "bytes that its references stand for"};
};

/// What an expression can refer to.
struct Scope {
  Reading& reading;
  std::vector<Typed> columns;
  /// The rows that have those columns, if more can be added to them. A window function or an IN subquery adds
  /// one.
  std::optional<ir::ops::Relation> rows;
  std::vector<std::vector<Typed>> lambda_parameters;  ///< The innermost lambda's are last.
  std::set<std::size_t> columns_read;
};

}  // namespace spotweld::substrait
