#include <spotweld/strings.h>

#include "bindings/cpp/operands.h"

namespace spotweld::detail {

AnyLazy string_from_bytes(const AnyLazy& bytes) {
  return payload_type(bytes).is_vector() ? apply_elementwise("str", {bytes}) : spotweld::apply("str", bytes);
}

}  // namespace spotweld::detail
