#pragma once

// The table of a hash join, and the ways in which a row can be matched with it.

#include <functional>
#include <optional>
#include <vector>

#include "ir/ops/relational/query/pipeline.h"

namespace spotweld::ir::ops {

/// One side's keys as one value. A row that is not valid matches nothing.
struct TableKey {
  Expr value;
  std::optional<Expr> is_valid;
};

class JoinTable {
 public:
  /// `key` reads symbols of `rows`, or is absent if each row matches each. A match gives the `wanted`
  /// symbols. If the keys `seem_unique`, `rows` is indexable, and probes have a quick form for when they are.
  JoinTable(const Pipeline& rows, const std::optional<TableKey>& key, const Symbols& wanted, bool seem_unique,
            Names& names);

  /// The match's symbols, once a probe has found it.
  [[nodiscard]] const std::vector<Binding>& values() const { return packed_.values; }

  // In these, `key` and `residual` are over the variables of `probe`, and `residual` reads `values` too.

  /// A row goes on once for each match. `share` of them are thought to have one.
  void expand(Pipeline& probe, const std::optional<TableKey>& key, double share) const;
  /// The same, and once if it has none. Gives whether the row has a match. If it `takes_one`, two are an
  /// error.
  Expr expand_outer(Pipeline& probe, const std::optional<TableKey>& key, const std::optional<Expr>& residual,
                    bool takes_one) const;
  /// Gives whether the row has a match. It is false, with no search, unless `only_if` is true.
  Expr test(Pipeline& probe, const std::optional<TableKey>& key, const Expr& residual,
            const Expr& only_if) const;

 private:
  /// Where a row's key is. That is -1 if it is absent.
  struct Probe {
    Expr position;
    Expr matches;  ///< If the key is present: their vector, or in the quick form the one.
  };
  using StepsFor = std::function<PipelineSteps(const Probe&, bool is_quick)>;

  void add_probe(Pipeline& probe, const std::optional<TableKey>& key, const StepsFor& steps) const;
  [[nodiscard]] Expr holds_of(const std::optional<Expr>& residual, const Expr& entry) const;
  [[nodiscard]] Expr count_matches(const Probe& found, const std::optional<Expr>& residual) const;

  Pipeline rows_;
  PackedRow packed_;
  Expr groups_;               ///< From each key to its packed rows. With no key, just those.
  std::optional<Expr> keys_;  ///< If they are unique, a key's position here is that of its row.
  std::optional<Expr> are_unique_;
};

/// The set of the valid keys of `rows`, as a dictionary.
Expr key_set_of(const Pipeline& rows, const TableKey& key);
/// The position of `key` in a dictionary, or -1.
Expr find_valid(const Expr& dictionary, const TableKey& key);

}  // namespace spotweld::ir::ops
