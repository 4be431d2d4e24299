#pragma once

#include "ir/core/expr.h"

namespace spotweld::ir {

/// Checks what no single node can, and throws `invalid_program` unless it all holds:
///
/// - each variable is bound once, and read only in its scope;
/// - each builder is used at most once on any path, and never from inside a loop that it is not given to;
/// - a loop's body gives back the builders that it was given, each in its place;
/// - no builder enters or leaves the program, and `rangeiter` stands only as a loop's input.
///
/// Types need no second look, since `make` checks them node by node.
void verify(const Lambda& program);

/// The same. If it throws, `trail` holds the nodes from the program's body down to the fault.
void verify(const Lambda& program, Exprs& trail);

}  // namespace spotweld::ir
