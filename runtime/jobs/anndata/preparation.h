#pragma once

// What is done to an AnnData before any of it is written.

#include <string>

#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// Throws if a member is unreadable, or has a name or a type that cannot be stored. `file` is for errors.
void check_storable(const Element& root, const std::string& file);

/// As in anndata, a subset of obs or var keeps only the categories that it uses, and their colours in uns.
Element without_unused_categories(Element root, runtime::Engine& engine);

}  // namespace spotweld::jobs::anndata
