#include <string>

#include <spotweld/exchange.h>

#include "bindings/cpp/access.h"
#include "ir/ops/registry.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;

Array<std::int8_t> serialize(const AnyLazy& value) {
  return Array<std::int8_t>(wrap(ir::ops::call_on_values("serialize", {unwrap(value)})));
}

AnyLazy deserialize(const Type& type, const AnyLazy& bytes) {
  return wrap(ir::ops::call_on_values("deserialize", {unwrap(bytes)}, type));
}

AnyLazy call(const Type& result, std::string_view name, const std::vector<AnyLazy>& arguments) {
  return wrap(ir::make(ir::Extern{std::string(name), result, unwrap(arguments)}));
}

}  // namespace spotweld
