#include "ir/core/scalar.h"

#include <cstring>

#include <fmt/format.h>

namespace spotweld::ir {

static_assert(std::endian::native == std::endian::little, "scalars are stored as the low bytes of a word");

Scalar Scalar::load(ScalarKind kind, const void* address) {
  if (kind == ScalarKind::boolean) return of(*static_cast<const unsigned char*>(address) != 0);
  return dispatch(kind, [&](auto value) {
    std::memcpy(&value, address, sizeof value);
    return of(value);
  });
}

void Scalar::store(void* address) const { std::memcpy(address, &bits, size_of(kind)); }

std::string to_string(Scalar value) {
  return dispatch(value.kind, [&]<class T>(T) { return fmt::format("{}", value.as<T>()); });
}

}  // namespace spotweld::ir
