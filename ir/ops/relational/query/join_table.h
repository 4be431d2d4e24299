#pragma once

// The table of a join, and the ways in which a row can be matched with it.

#include <functional>
#include <optional>
#include <vector>

#include "ir/ops/relational/query/key_index.h"

namespace spotweld::ir::ops {

class JoinTable {
 public:
  /// `key` reads symbols of `rows`, or is absent if each row matches each. A match gives the `wanted`
  /// symbols. If the keys `seem_unique`, probes have a quick form for when they are, and `rows` is indexable.
  /// So it is if there is an `index`, which unique keys need.
  JoinTable(const Pipeline& rows, const std::optional<TableKey>& key, std::optional<KeyIndex> index,
            const Symbols& wanted, bool seem_unique, Names& names);

  /// The match's symbols, once a probe has found it.
  [[nodiscard]] const std::vector<Binding>& values() const { return packed_.values; }

  // In these, `key` and `residual` are over the variables of `probe`, and `residual` reads `values` too.

  /// A row goes on once for each match. `share` of them are thought to have one.
  void expand(Pipeline& probe, const std::optional<TableKey>& key, double share, bool has_short_groups) const;
  /// The same, and once if it has none. Gives whether the row has a match. If it `takes_one`, two are an
  /// error.
  Expr expand_outer(Pipeline& probe, const std::optional<TableKey>& key, const std::optional<Expr>& residual,
                    bool takes_one) const;
  /// Gives whether the row has a match. It is false, with no search, unless `only_if` is true.
  Expr test(Pipeline& probe, const std::optional<TableKey>& key, const Expr& residual,
            const Expr& only_if) const;

 private:
  struct Probe {
    Expr position;  ///< Of the row's key, or -1 if that is absent.
    Expr matches;   ///< If the key is present: their vector, or in the quick form the one.
  };
  using StepsFor = std::function<PipelineSteps(const Probe&, bool is_quick)>;

  void add_probe(Pipeline& probe, const std::optional<TableKey>& key, const StepsFor& steps) const;
  [[nodiscard]] Expr holds_of(const std::optional<Expr>& residual, const Expr& entry) const;
  [[nodiscard]] Expr count_matches(const Probe& found, const std::optional<Expr>& residual) const;

  Pipeline rows_;
  std::optional<KeyIndex> index_;
  PackedRow packed_;
  /// The packed rows of each key: in a dictionary, or in a vector by the key's number. With no key, all the
  /// rows.
  std::optional<Expr> groups_;
  std::optional<Expr> are_unique_;
  std::optional<Expr> row_of_key_;  ///< Unless the number of a unique key is that of its row.
};

}  // namespace spotweld::ir::ops
