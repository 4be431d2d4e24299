#pragma once

// Subsetting an AnnData. <spotweld/anndata.h> has the contracts.

#include <array>

#include "ir/ops/dense/views.h"
#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// The positions that a mask, integers or names pick from the cells (axis 0) or the genes. It evaluates them.
Positions positions_for(const Element& root, std::size_t axis, const ir::Expr& key, runtime::Engine& engine);
Positions positions_for(const Element& root, std::size_t axis, const ir::dense::Subscript& slice);

/// Those rows and columns of an element. Only a sparse one may be given absent positions.
Element picked(const Element& element, const std::array<Positions, 2>& picks);
/// Those cells and genes of every part.
Element selected(const Element& root, const std::array<Positions, 2>& picks);

}  // namespace spotweld::jobs::anndata
