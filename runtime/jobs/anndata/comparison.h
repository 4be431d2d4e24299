#pragma once

#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// Whether two elements have the same structure, types and values. It evaluates them, and takes NaN for NaN.
bool are_same(const Element& left, const Element& right, runtime::Engine& engine);

}  // namespace spotweld::jobs::anndata
