#pragma once

// Putting elements end to end, and spreading them over places of which they lack some.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// As `picked`, for any element. What is absent is empty in a sparse matrix, null in a column, and otherwise
/// NaN.
Element spread(const Element& element, const std::array<Positions, 2>& picks);

/// Rows of one dataset, which may lack the element.
struct Rows {
  std::int64_t count = 0;
  std::optional<Element> element;
};

/// The elements end to end, in a type that holds them all. One at least is present. `path` is for errors.
Element stacked(const std::vector<Rows>& parts, const std::string& path, runtime::Engine& engine);

/// The names of all their members, as first seen. An element may be null.
std::vector<std::string> member_names(const std::vector<const Element*>& elements);

[[noreturn]] void refuse_concatenating(const std::string& path, const std::string& cause);

}  // namespace spotweld::jobs::anndata
