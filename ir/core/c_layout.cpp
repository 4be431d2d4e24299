#include "ir/core/c_layout.h"

#include <algorithm>

namespace spotweld::ir {

void expect_c_layout(const Type& type) {
  if (holds_builder(type) || holds(type, Type::Kind::dictionary))
    type_error("cudf", type.to_string() + " has no form in C");
}

CLayout c_layout(const Type& type) {
  constexpr std::int64_t kWord = 8;
  if (form_of(type) == Form::scalars) return {size_of(stored_kind(type)), size_of(stored_kind(type))};
  if (form_of(type) == Form::vectors) return {2 * kWord, kWord, {0, kWord}};
  CLayout layout;
  const auto pad = [&](std::int64_t alignment) { layout.size += -layout.size & (alignment - 1); };
  for (const Type& field : child_types(type)) {
    const CLayout inner = c_layout(field);
    pad(inner.alignment);
    layout.offsets.push_back(layout.size);
    layout.size += inner.size;
    layout.alignment = std::max(layout.alignment, inner.alignment);
  }
  pad(layout.alignment);
  return layout;
}

}  // namespace spotweld::ir
