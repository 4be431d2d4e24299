#pragma once

// Guesses at how many rows a query has, from its tables' lengths and from samples of those that are at hand.
// They choose among plans, and never change a result.

#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "ir/ops/relational/query/query.h"

namespace spotweld::ir::ops {

/// What a sample shows of an expression over a table.
struct KeyProfile {
  double distinct = 1;
  double low = 0;                                         ///< The least integer.
  double span = std::numeric_limits<double>::infinity();  ///< From the least integer to the greatest.
  bool is_sorted = false;
};

class Estimator {
 public:
  double rows(const Query& query);
  /// How many values an expression takes in the table that it comes from, before any filter.
  double domain(const Query& query, const Expr& expression);
  /// How many it takes in the query's rows.
  double distinct(const Query& query, const Expr& expression);
  /// In that table too.
  KeyProfile profile(const Query& query, const Expr& expression);
  /// The share of the query's rows for which all the conjuncts are true.
  double selectivity(const Query& query, const Conjuncts& conjuncts);
  /// The share of the `probe` rows that have a match among the `build` rows, on the left and right of `keys`.
  double share_matched(const Query& probe, const Query& build, const std::vector<JoinKey>& keys);
  /// Whether it seems that no two rows have equal values of `keys`.
  bool seems_unique(const Query& query, const Exprs& keys);
  /// Whether there would be few more groups, or few at all, if `text` among `keys` gave way to where it lies.
  bool has_few_handles(const Query& query, const Expr& text, const Exprs& keys);

  /// A product as a tree of inner joins. Any other query gives itself.
  Query ordered(const Query& query);

 private:
  /// An expression over the columns of one scan.
  struct Origin {
    Query scan;
    Expr expression;
  };

  static std::optional<Origin> origin_of(const Query& query, const Expr& expression);
  const KeyProfile& profile_of(const Origin& origin);
  double count_rows(const Query& query);
  double rows_of_join(const Query& query);
  double key_combinations(const Query& left, const Query& right, const std::vector<JoinKey>& keys);
  const std::optional<std::vector<bool>>& sampled_truths(const Origin& origin);

  std::map<Query, double> rows_;
  std::map<Query, Query> ordered_;
  ExprMap<KeyProfile> profiles_;
  ExprMap<std::optional<std::vector<bool>>> truths_;
};

}  // namespace spotweld::ir::ops
