#pragma once

// The cells of several AnnDatas, end to end. <spotweld/anndata.h> has the contracts.

#include <optional>
#include <string>
#include <vector>

#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// The fields are those of `ConcatOptions`.
struct Concatenation {
  bool is_outer = false;
  std::optional<std::string> label;
  std::vector<std::string> keys;
  std::optional<std::string> index_unique;
};

Element concatenated(const std::vector<Element>& roots, Concatenation options, runtime::Engine& engine);

}  // namespace spotweld::jobs::anndata
