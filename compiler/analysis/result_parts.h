#pragma once

#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// A vector that supplies some of a result's columns unchanged.
struct ResultPart {
  ir::Expr origin;                ///< The vector, or a struct that holds it.
  std::vector<std::size_t> path;  ///< The fields that lead from there to it.
  std::size_t first_column = 0;   ///< Among the scalars of the result's element.
};

/// Traces a `vector` of flat elements back through zips, fields, checks and names. `definitions` gives the
/// values of variables that it does not bind itself.
std::vector<ResultPart> result_parts(const ir::Expr& vector, ir::ExprMap<ir::Expr> definitions = {});

}  // namespace spotweld::compiler
