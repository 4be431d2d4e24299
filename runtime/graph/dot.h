#pragma once

#include <string>

#include "ir/core/expr.h"

namespace spotweld::runtime {

/// A program in Graphviz's language. Each input, each named value and each loop that no other encloses is a
/// node, with an edge from each node that it reads. A branch or an `iterate` that holds a loop has a frame.
std::string to_dot(const ir::Lambda& program);

}  // namespace spotweld::runtime
