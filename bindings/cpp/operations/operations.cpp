// From C++'s arguments to the registry's.

#include <spotweld/operations.h>

#include "bindings/cpp/operands.h"
#include "bindings/cpp/tracing.h"
#include "ir/ops/registry.h"

namespace spotweld {

std::vector<OperationInfo> operations() {
  std::vector<OperationInfo> all;
  for (const ir::ops::Operation& operation : ir::ops::all_operations()) {
    all.push_back({std::string(operation.group), operation.name, operation.signature, operation.summary});
    for (const ir::ops::SqlForm& form : operation.sql) all.back().sql_names.push_back(form.name);
  }
  return all;
}

ir::Expr detail::call_spelled(std::string_view name, std::span<const ir::ops::Argument> arguments) {
  const std::size_t bracket = name.ends_with(']') ? name.find('[') : std::string_view::npos;
  if (bracket == std::string_view::npos) return ir::ops::call_operation(name, arguments);
  return ir::ops::call_operation(name.substr(0, bracket), arguments,
                                 parse_type(name.substr(bracket + 1, name.size() - bracket - 2)));
}

AnyLazy detail::apply_passed(std::string_view name, std::span<const Passed> arguments) {
  std::vector<ir::ops::Argument> given;
  given.reserve(arguments.size());
  for (const Passed& argument : arguments) {
    if (const auto* function = std::get_if<Traced>(&argument.value)) {
      // Several parameters come as one struct.
      const auto call = [function](const ir::Exprs& all) {
        return unwrap((*function)(wrap(all.size() == 1 ? all[0] : ir::tuple(all))));
      };
      given.emplace_back(ir::ops::Callable{call}, argument.name);
    } else if (const auto* combiner = std::get_if<AnyCombiner>(&argument.value)) {
      const auto for_type = [name, combiner](const Type& type) { return untyped(name, *combiner, type); };
      given.emplace_back(ir::ops::CombinerFor(for_type), argument.name);
    } else {
      given.emplace_back(unwrap(std::get<AnyLazy>(argument.value)), argument.name);
    }
  }
  return wrap(call_spelled(name, given));
}

AnyLazy detail::apply_elementwise(std::string_view name, const std::vector<AnyLazy>& operands) {
  return broadcast(unwrap(operands), [&](const ir::Exprs& values) {
    std::vector<ir::ops::Argument> arguments;
    for (const ir::Expr& value : values) arguments.emplace_back(value);
    return call_spelled(name, arguments);
  });
}

}  // namespace spotweld
