#pragma once

#include <string>

#include <spotweld/shingles.h>

#include "ir/ops/similarity/signing/shingles.h"

namespace spotweld::detail {

/// For 32-bit hashes. Throws in the name of `operation` if there are no such shingles.
ir::ops::ShingleRules shingle_rules(const std::string& operation, const ShingleOptions& options);

}  // namespace spotweld::detail
