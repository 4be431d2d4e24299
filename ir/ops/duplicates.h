#pragma once

#include "ir/build.h"

namespace spotweld::ir::ops {

/// {groups, members, links}. The groups are those of `lsh_clusters`, but are found a band at a time, so that
/// memory does not grow with the bands. A member is {its group's first row, a later row, their similarity}.
/// The links are {lower row, higher row, similarity}: verified pairs that span each group, one for each
/// member. Both are sorted. `bands` must fit the signatures.
Expr find_duplicates(const Expr& signatures, const Expr& threshold, const Expr& bands);

}  // namespace spotweld::ir::ops
