#include "ir/ops/similarity/signing/shingles.h"

#include <spotweld/operations.h>
#include <spotweld/shingles.h>

namespace spotweld {

static_assert(kShingleVersion == ir::ops::kNewestShingles);

ShingleSets shingles(const AnyLazy& texts, ShingleOptions options) {
  return {spotweld::apply("shingles", texts, options.size, options.version, options.unit), options};
}

Array<Vec<std::uint64_t>> shingles64(const AnyLazy& texts, ShingleOptions options) {
  return Array<Vec<std::uint64_t>>(
      spotweld::apply("shingles", texts, options.size, options.version, options.unit, "u64"));
}

}  // namespace spotweld
