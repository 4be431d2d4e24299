#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ir/core/expr.h"
#include "ir/data/value.h"

namespace spotweld::testing {

/// A program, and what it is run on.
struct Sample {
  ir::Lambda program;
  std::vector<ir::Value> arguments;
};

std::size_t count_nodes(const ir::Expr& expr);

/// A constant of any type but a builder's. Each scalar is `number`, and each vector has that many elements.
ir::Expr filler(const Type& type, int number);

/// Code that gives `value`. Its type must hold no dictionary.
ir::Expr code_of(const ir::Value& value, const Type& type);

/// The program, and then each argument, as IR text. A comment describes any layout that text cannot give.
std::string describe(const Sample& sample);

}  // namespace spotweld::testing
