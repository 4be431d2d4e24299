#pragma once

#include <optional>
#include <string_view>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The `T` of `documents`. Throws a type error about `operation` unless they are a vec[vec[T]] of integers.
ScalarKind token_kind(std::string_view operation, const Expr& documents);

struct SampleShape {
  Expr length;     ///< An i64 above zero.
  Expr pad_token;  ///< Of the tokens' type.
  Expr drop_last;  ///< A bool: whether a last sample that is not full is left out, and not padded.
};

/// Lays the `documents` that `order` lists end to end, and cuts them into samples. Gives {tokens, loss mask,
/// boundaries}. The first two are flat. A sample's boundaries are 0 and the end of each document's part in
/// it. `ranges` is as `crop_ranges` takes it, and a range masks only its own document.
Expr pack(const Expr& documents, const std::optional<Expr>& ranges, const Expr& order,
          const SampleShape& shape);

}  // namespace spotweld::ir::ops
