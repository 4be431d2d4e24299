#include <fmt/format.h>

#include <spotweld/sequences.h>

#include "bindings/cpp/operands.h"

namespace spotweld::detail {

AnyLazy iterate(const AnyLazy& initial, const Traced& step) {
  const Type outcome = Type::structure({initial.type(), ScalarKind::boolean});
  return spotweld::apply("iterate", initial, [&](const AnyLazy& state) {
    return wrap(conform("iterate", unwrap(step(state)), outcome));
  });
}

void expect_fields(const AnyLazy& element, std::size_t count) {
  if (element.type().is_structure() && element.type().fields().size() == count) return;
  ir::type_error("function",
                 fmt::format("it takes {} values, but an element is {}", count, element.type().to_string()));
}

}  // namespace spotweld::detail
