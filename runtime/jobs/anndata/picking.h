#pragma once

// The graph that applies a block's picks.

#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

ir::Expr positions_input(const Positions& positions);

/// What a block holds after its picks: a vector in C order, or a matrix.
ir::Expr graph_of(const Block& block);

}  // namespace spotweld::jobs::anndata
