#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "ir/data/source.h"
#include "ir/data/value.h"
#include "ir/ops/similarity/signing/minhash_pruning.h"

namespace spotweld::ir::ops {

/// The ranking of a generator's variables, which the first evaluation that can use it makes. Copies share it,
/// and any thread may use one.
class LazyRanking {
 public:
  /// Nothing if no row can be long enough. `variables` is a table in the host's memory.
  static std::optional<LazyRanking> of(const Vector& variables, std::int64_t dim, std::int64_t samples);

  /// What pruning needs to sign `matrix`.
  [[nodiscard]] MinHashRanking inputs(const Expr& matrix) const;
  /// The ranking, made now, and kept where `evaluator` leaves its results.
  [[nodiscard]] LazyRanking persist(const Evaluator& evaluator) const;

 private:
  class State;
  class Request;
  explicit LazyRanking(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace spotweld::ir::ops
