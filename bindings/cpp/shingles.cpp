#include "ir/ops/shingles.h"

#include <fmt/core.h>

#include <spotweld/error.h>
#include <spotweld/shingles.h>

#include "bindings/cpp/access.h"

namespace spotweld {

Array<Vec<std::uint32_t>> shingles(const AnyLazy& texts, ShingleOptions options) {
  if (options.size < 1)
    throw Error(ErrorCode::invalid_value, "shingles", fmt::format("the size is {}, below 1", options.size));
  return Array<Vec<std::uint32_t>>(detail::wrap(ir::ops::shingles(
      detail::unwrap(texts), detail::scalar_input(options.size), options.unit == ShingleUnit::character)));
}

}  // namespace spotweld
