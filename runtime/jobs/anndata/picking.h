#pragma once

// The graph that applies a block's picks.

#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

ir::Expr positions_input(const Positions& positions);

/// A vector in C order.
ir::Expr picked_array(const Block& block);
/// A matrix, which for a block by columns is the transpose.
ir::Expr picked_matrix(const Block& block);

}  // namespace spotweld::jobs::anndata
