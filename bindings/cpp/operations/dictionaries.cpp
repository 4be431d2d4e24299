#include <spotweld/dictionaries.h>

#include "bindings/cpp/operands.h"
#include "ir/ops/registry.h"
#include "ir/ops/scalar/coercion.h"

namespace spotweld::detail {

AnyLazy probe(std::string_view operation, const AnyLazy& dictionary, const AnyLazy& keys) {
  if (!dictionary.type().is_dictionary())
    ir::type_error(operation, "the input is " + dictionary.type().to_string() + ", but must be a dictionary");
  const Type& type = dictionary.type().key();
  const auto read = [&](const ir::Expr& key) {
    // A time or a decimal that the keys' type cannot hold is absent.
    const bool is_logical = type.non_null().is_logical() || key.type().non_null().is_logical();
    const ir::Expr sought =
        is_logical
            ? unwrap(adopted({wrap(key), true}, wrap(ir::variable("key", type)), ir::ops::Role::peer).value)
            : conform(operation, key, type);
    return ir::ops::call_on_values(operation, {unwrap(dictionary), sought});
  };
  return ir::ops::common_type(keys.type(), type) ? wrap(read(unwrap(keys))) : broadcast(keys, read);
}

}  // namespace spotweld::detail
