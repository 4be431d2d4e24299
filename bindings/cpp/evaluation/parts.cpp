#include <fmt/format.h>

#include <spotweld/parts.h>

#include "bindings/cpp/access.h"
#include "ir/core/typing.h"
#include "runtime/engine/engine.h"

namespace spotweld::detail {

void for_each_part(const AnyLazy& array, std::int64_t part_length,
                   const std::function<void(const Value&)>& consume, const Context& context) {
  ir::element_type("for_each_part", "the input", unwrap(array));
  if (part_length < 1) {
    throw Error(ErrorCode::invalid_value, "for_each_part",
                fmt::format("part_length is {}, below 1", part_length));
  }
  Access::engine(context).evaluate_in_parts(
      unwrap(array), {part_length, [&](const ir::Vector& part) { consume(wrap(part, array.type())); }});
}

}  // namespace spotweld::detail
