#include <fmt/core.h>

#include <spotweld/error.h>
#include <spotweld/shingles.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/similarity/shingle_rules.h"

namespace spotweld {

ir::ops::ShingleRules detail::shingle_rules(const std::string& operation, const ShingleOptions& options) {
  if (options.size < 1)
    throw Error(ErrorCode::invalid_value, operation, fmt::format("the size is {}, below 1", options.size));
  if (options.version < 1 || options.version > kShingleVersion) {
    throw Error(ErrorCode::invalid_value, operation,
                fmt::format("the version is {}, outside 1..{}", options.version, kShingleVersion));
  }
  return {{options.version, options.unit == ShingleUnit::character}, scalar_input(options.size)};
}

ShingleSets shingles(const AnyLazy& texts, ShingleOptions options) {
  return {detail::wrap(ir::ops::shingles(detail::unwrap(texts), detail::shingle_rules("shingles", options))),
          options};
}

Array<Vec<std::uint64_t>> shingles64(const AnyLazy& texts, ShingleOptions options) {
  ir::ops::ShingleRules rules = detail::shingle_rules("shingles", options);
  rules.units.is_wide = true;
  return Array<Vec<std::uint64_t>>(detail::wrap(ir::ops::shingles(detail::unwrap(texts), rules)));
}

}  // namespace spotweld
