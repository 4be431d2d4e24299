#include "translate.h"

#include <algorithm>
#include <map>

#include <arrow/c/bridge.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>

namespace example {
namespace {

using arrow::compute::Expression;

// Literals are data, so expressions that differ only in them share their machine code.
Maybe literal(const arrow::Scalar& scalar) {
  ARROW_ASSIGN_OR_RAISE(const std::string type, type_text(*scalar.type, false));
  if (!scalar.is_valid) return owned(spotweld_node_free, spotweld_scalar, type.c_str(), nullptr);
  if (arrow::is_nested(scalar.type->id()) || scalar.type->id() == arrow::Type::DICTIONARY)
    return arrow::Status::NotImplemented("a literal of ", *scalar.type);
  const auto& plain = static_cast<const arrow::internal::PrimitiveScalarBase&>(scalar);
  return type == "str" ? text(plain.view())
                       : owned(spotweld_node_free, spotweld_scalar, type.c_str(), plain.data());
}

// Binding has added a cast wherever operands differ. Arrow's own fail on a float with a fraction.
Maybe cast(const Maybe& value, const arrow::DataType& from, const arrow::DataType& to) {
  ARROW_ASSIGN_OR_RAISE(const std::string type, type_text(to, false));
  if (arrow::is_integer(from.id()) && arrow::is_integer(to.id()))
    return call("checkedcast[" + type + "]", {value});
  if (arrow::is_numeric(from.id()) && arrow::is_floating(to.id())) return call(type, {value});
  return arrow::Status::NotImplemented("a cast from ", from, " to ", to);
}

const std::map<std::string, std::string> kCounterparts = {{"add", "+"},
                                                          {"subtract", "-"},
                                                          {"multiply", "*"},
                                                          {"divide", "/"},
                                                          {"negate", "-"},
                                                          {"abs", "abs"},
                                                          {"sqrt", "sqrt"},
                                                          {"exp", "exp"},
                                                          {"ln", "log"},
                                                          {"sin", "sin"},
                                                          {"cos", "cos"},
                                                          {"equal", "=="},
                                                          {"not_equal", "!="},
                                                          {"less", "<"},
                                                          {"less_equal", "<="},
                                                          {"greater", ">"},
                                                          {"greater_equal", ">="},
                                                          {"and_kleene", "&&"},
                                                          {"or_kleene", "||"},
                                                          {"invert", "!"},
                                                          {"is_valid", "isvalid"},
                                                          {"coalesce", "coalesce"},
                                                          {"add_checked", "checkedadd"},
                                                          {"subtract_checked", "checkedsubtract"},
                                                          {"multiply_checked", "checkedmultiply"}};

}  // namespace

arrow::Result<std::string> type_text(const arrow::DataType& type, bool is_nullable) {
  // A decimal is read without its scale.
  if (arrow::is_decimal(type.id())) return arrow::Status::NotImplemented("arithmetic on ", type);
  Exported<ArrowSchema> schema;
  ARROW_RETURN_NOT_OK(arrow::ExportType(type, &schema));
  schema.flags = is_nullable ? ARROW_FLAG_NULLABLE : 0;
  ARROW_ASSIGN_OR_RAISE(const auto spelled, owned(spotweld_text_free, spotweld_arrow_type, &schema));
  return spelled.get();
}

Maybe translate(const Expression& expression, const std::function<Maybe(int)>& column) {
  if (const arrow::Datum* value = expression.literal()) return literal(*value->scalar());
  if (const Expression::Parameter* reference = expression.parameter()) {
    Maybe value = column(reference->indices[0]);
    for (std::size_t i = 1; i < reference->indices.size(); ++i) value = field(value, reference->indices[i]);
    return value;
  }
  const Expression::Call& called = *expression.call();
  std::vector<Maybe> arguments;
  for (const Expression& argument : called.arguments) arguments.push_back(translate(argument, column));

  std::string name = called.function_name;
  if (name == "cast") return cast(arguments[0], *called.arguments[0].type(), *expression.type());
  if (name == "if_else")
    return call("validwhen", {call("select", arguments), call("isvalid", {arguments[0]})});
  // Times are read as plain integers, which only compare as they do.
  const auto is_time = [](const Expression& operand) {
    return arrow::is_temporal(operand.type()->id()) || operand.type()->id() == arrow::Type::DURATION;
  };
  if (std::ranges::any_of(called.arguments, is_time) && expression.type()->id() != arrow::Type::BOOL &&
      name != "coalesce")
    return arrow::Status::NotImplemented(name, " of times");
  if (name.ends_with("_checked") && arrow::is_floating(expression.type()->id()) &&
      kCounterparts.contains(name))
    name.resize(name.find('_'));
  const auto counterpart = kCounterparts.find(name);
  if (counterpart == kCounterparts.end()) return arrow::Status::NotImplemented("the function ", name);
  return call(counterpart->second, arguments);
}

}  // namespace example
