#pragma once

// How values lie in memory when they pass to and from a function of the host's. See spotweld/function.h.

#include <cstdint>
#include <vector>

#include "ir/core/type.h"

namespace spotweld::ir {

inline constexpr std::size_t kMostForeignArguments = 15;

struct CLayout {
  std::int64_t size = 0;
  std::int64_t alignment = 1;
  /// Of a struct's fields, or of a vector's pointer and length.
  std::vector<std::int64_t> offsets;
};

/// Throws a type error if C has no form for `type`.
void expect_c_layout(const Type& type);
CLayout c_layout(const Type& type);

}  // namespace spotweld::ir
