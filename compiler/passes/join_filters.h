#pragma once

#include <optional>
#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// One loop that appends a struct of what each of the appending `loops` does, if they share an input and keep
/// the same positions of it. It binds their variables, so it must take their place.
///
///   filter(xs, p) and map(filter(zip(xs, ys), p of xs), f)  =>  for(zip(xs, ys), if(p, merge(b, {x, f}), b))
std::optional<ir::For> join_filters(const std::vector<const ir::For*>& loops);

}  // namespace spotweld::compiler
