#include "ir/ops/similarity/signing/minhash_formula.h"

namespace spotweld::ir::ops {

Variables MinHashTable::at(const Expr& column, const Expr& sample) const {
  const auto fetch = [&](MinHashVariable variable) {
    return lookup(variables, table_position(cast(ScalarKind::i64, column), variable, sample, samples));
  };
  return {fetch(kR), fetch(kLnC), fetch(kBeta)};
}

Draw draw(const Expr& ln_w, const Variables& variables, Names& names) {
  // All three are fetched before any is needed, so that their waits overlap.
  const Expr r = names("r", variables[kR]);
  const Expr ln_c = names("ln_c", variables[kLnC]);
  const Expr beta = names("beta", variables[kBeta]);
  const Expr t = names("t", unary(UnaryOp::floor, ln_w / r + beta));
  return {names("ln_a", (ln_c - (t - beta) * r) - r), t};
}

}  // namespace spotweld::ir::ops
