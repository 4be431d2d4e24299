// Logical types and their values, which cross as text or as the numbers that store them.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <spotweld/arithmetic.h>
#include <spotweld/binding.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {
namespace {

/// A node, and whether it is a Python number, which takes the other operand's type.
using Operand = std::pair<AnyLazy, bool>;

Value parse_all(const std::vector<std::string_view>& texts, const Type& type) {
  std::vector<Value> values;
  values.reserve(texts.size());
  for (const std::string_view text : texts) values.push_back(Value::parse(text, type));
  return Value::vector(type, values);
}

std::vector<std::optional<std::string>> format_all(const Value& vector) {
  std::vector<std::optional<std::string>> texts(vector.size());
  for (std::int64_t i = 0; i < vector.size(); ++i) {
    if (const Value element = vector[i]; !element.is_null())
      texts[i] = element.type().is_string() ? std::string(element.text()) : element.non_null().format();
  }
  return texts;
}

Value categories_of(const Type& type) {
  const std::vector<std::string>& texts = type.logical().categories;
  const std::vector<std::string_view> views(texts.begin(), texts.end());
  return type.category_values().is_string() ? Value::strings(views)
                                            : parse_all(views, type.category_values());
}

Type category_type(const Value& categories) {
  std::vector<std::string> texts;
  for (std::optional<std::string>& text : format_all(categories))
    texts.push_back(std::move(text).value_or(""));
  return Type::category(std::move(texts), categories.type().element());
}

}  // namespace

void add_logical(nb::module_& module) {
  module.def("timestamp_type", [](const Type& plain, std::string zone) {
    return Type::timestamp(plain.logical().unit, std::move(zone));
  });
  module.def("decimal_type_of", detail::decimal_type_of);
  module.def("category_type", category_type);
  module.def("unsupported_type", Type::unsupported);
  module.def("categories_of", categories_of);
  module.def("parse_all", parse_all);
  module.def("format_all", format_all);
  module.def("with_origin_on_floats", detail::with_origin_on_floats);
  module.def("reads_origin", detail::reads_origin);
  module.def("storage", storage);
  module.def("convert_argument", detail::convert_argument);
  module.def("binary", [](std::string_view name, const Operand& left, const Operand& right) {
    return detail::binary(name, {left.first, left.second}, {right.first, right.second});
  });
  module.def("unify", [](const std::vector<Operand>& operands) {
    std::vector<detail::Argument> arguments;
    for (const auto& [node, is_plain] : operands) arguments.push_back({node, is_plain});
    return detail::unify(arguments);
  });
}

}  // namespace spotweld::python
