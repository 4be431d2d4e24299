#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/cell_loader_options.h>

#include "runtime/jobs/loader/rows.h"

namespace spotweld::jobs::loader {

struct Typed {
  ir::Value value;
  Type type;
};

/// A column of obs, in memory.
struct Labels {
  Typed values;  ///< Or a categorical's codes.
  std::optional<Typed> categories;
};

/// What a loader takes from its stores, end to end.
struct Atlas {
  /// `stores` are the roots of AnnDatas. Throws if they, or the options, do not fit.
  Atlas(const std::vector<anndata::Element>& stores, CellLoaderOptions given,
        std::shared_ptr<runtime::Engine> evaluator);

  [[nodiscard]] std::int64_t cells() const { return starts.back(); }
  /// Throws unless it is among the options' columns.
  [[nodiscard]] const Labels& labels(std::string_view column) const;

  std::shared_ptr<runtime::Engine> engine;
  CellLoaderOptions options;  ///< With every default filled in.
  std::int64_t genes = 0;
  ScalarKind kind = ScalarKind::boolean;
  std::vector<MatrixRows> matrices;
  std::vector<std::int64_t> starts = {0};  ///< Each matrix's first cell, and then the number of cells.
  std::vector<Labels> obs;
  double bytes_per_cell = 0;  ///< As the stores have it.
};

/// Throws "`name` is `value`, but must be from `least` to `most`", unless it is.
void check_range(const char* name, std::int64_t value, std::int64_t least, std::int64_t most);

}  // namespace spotweld::jobs::loader
