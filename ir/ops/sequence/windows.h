#pragma once

// Looking at an element together with its neighbours.

#include <cstdint>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// `vector`, with `count` copies of the atom `filler` before it and after it.
Expr padded(const Expr& vector, const Expr& filler, std::int64_t count);

/// A view of each run of `width` elements as a struct. `vector` is an atom, with `width - 1` elements or
/// more.
Expr windows(const Expr& vector, std::int64_t width);

/// For each element, where its run of equal keys starts.
Expr run_starts(const Expr& vector, const UnaryFunction& key);

}  // namespace spotweld::ir::ops
