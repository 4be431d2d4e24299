#pragma once

#include <cstddef>
#include <unordered_map>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Hashes and compares code, but for the names of the variables that it binds.
struct SameValue {
  std::size_t operator()(const ir::Expr& expr) const;
  bool operator()(const ir::Expr& left, const ir::Expr& right) const;
};

template <class T>
using ValueMap = std::unordered_map<ir::Expr, T, SameValue, SameValue>;

}  // namespace spotweld::compiler
