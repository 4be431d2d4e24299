#pragma once

#include <string>

#include "ir/build.h"

namespace spotweld::ir::ops {

/// An index of integer `keys`: a dictionary that has each at its position. A repeated key is an error of
/// `operation`, which calls it a `noun`. An index is given back as it is.
Expr make_index(const Expr& keys, const std::string& operation, const std::string& noun);

/// The position of one `id` in an index, or -1. An integer of another type compares by value.
Expr position_of(const Expr& index, const Expr& id);

/// The position of each of `ids` among `keys`, a vector or an index. An absent id gives -1, or if
/// `requires_all`, an error.
Expr reindex(const Expr& keys, const Expr& ids, bool requires_all);

}  // namespace spotweld::ir::ops
