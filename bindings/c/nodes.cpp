// Making nodes, evaluating them, and handing out their data.

#include <algorithm>
#include <charconv>

#include <spotweld/arrow.h>
#include <spotweld/text.h>

#include "bindings/c/calls.h"
#include "bindings/cpp/access.h"

using namespace spotweld;
using c::attempt;
using c::give;
using c::needed;
using c::value_of;
using c::values_of;

namespace {

std::optional<Type> type_if_given(const char* text) {
  return text == nullptr ? std::nullopt : std::optional(parse_type(text));
}

Value data_of(const spotweld_node* result) {
  if (std::optional<Value> data = detail::held_data(value_of(result))) return *data;
  throw Error(ErrorCode::invalid_value, "to_arrow",
              "this node is not computed yet\n  hint: spotweld_evaluate computes it");
}

// A function that takes something over does so whatever else is wrong.
template <class Struct>
spotweld_status after_releasing(Struct* taken, spotweld_status status) {
  if (taken != nullptr && taken->release != nullptr) taken->release(taken);
  return status;
}

}  // namespace

const AnyLazy& c::value_of(const spotweld_node* node) {
  if (needed(node, "a node")->parameters)
    ir::type_error("C interface", "a function was given in place of a value");
  return node->value;
}

std::vector<AnyLazy> c::values_of(spotweld_node* const* nodes, std::size_t count) {
  std::vector<AnyLazy> values;
  for (const spotweld_node* node : needed(nodes, count, "the list of nodes"))
    values.push_back(value_of(node));
  return values;
}

void spotweld_node_free(spotweld_node* node) { delete node; }

spotweld_status spotweld_node_type(const spotweld_node* node, char** type) {
  return c::give_text(type, [&] { return value_of(node).type().to_string(); });
}

spotweld_status spotweld_scalar(const char* type, const void* value, spotweld_node** node) {
  return give(node, [&] {
    const Type parsed = parse_type(needed(type, "type"));
    if (value == nullptr) return AnyLazy(Value::null(parsed));
    const Type& type_held = parsed.non_null();
    std::vector<ir::Scalar> parts;
    const auto* next = static_cast<const std::byte*>(value);
    for (const Type& part : type_held.is_logical() ? ir::leaves(type_held) : std::vector{type_held}) {
      parts.push_back(ir::Scalar::load(part.scalar(), next));
      next += size_of(part.scalar());
    }
    Value scalar = detail::wrap(ir::unflatten(type_held, parts), type_held);
    // This refuses integers that store no value, such as a decimal with too many digits.
    if (type_held.is_logical()) scalar = Value::parse(scalar.format(), type_held);
    return AnyLazy(parsed.is_nullable() ? Value::nullable(scalar) : scalar);
  });
}

spotweld_status spotweld_string(const char* bytes, size_t size, spotweld_node** node) {
  return give(node, [&] { return AnyLazy(Value::string({needed(bytes, size, "bytes").data(), size})); });
}

spotweld_status spotweld_from_arrow(const ArrowSchema* schema, ArrowArray* array, const char* element_type,
                                    spotweld_node** node) {
  return after_releasing(array, give(node, [&] {
                           return from_arrow(*needed(schema, "schema"), array, type_if_given(element_type));
                         }));
}

spotweld_status spotweld_from_arrow_deferred(ArrowArrayStream* stream, const char* element_type,
                                             spotweld_node** node) {
  return after_releasing(
      stream, give(node, [&] { return from_arrow_deferred(stream, type_if_given(element_type)); }));
}

spotweld_status spotweld_from_arrow_stream(ArrowArrayStream* stream, const char* element_type,
                                           spotweld_node** node) {
  return after_releasing(stream, give(node, [&] { return from_arrow(stream, type_if_given(element_type)); }));
}

spotweld_status spotweld_arrow_type(const ArrowSchema* schema, char** element_type) {
  return c::give_text(element_type, [&] { return arrow_type(*needed(schema, "schema")).to_string(); });
}

spotweld_status spotweld_parameter(const char* name, const char* type, spotweld_node** node) {
  return give(node, [&] { return parameter(needed(name, "name"), parse_type(needed(type, "type"))); });
}

spotweld_status spotweld_function(spotweld_node* const* parameters, size_t count, const spotweld_node* body,
                                  spotweld_node** node) {
  return give(node, [&] {
    const std::vector<AnyLazy> variables = values_of(parameters, count);
    ir::ExprSet seen;
    for (const ir::Expr& variable : detail::unwrap(variables)) {
      if (variable.as<ir::Variable>() != nullptr && seen.insert(variable).second) continue;
      throw Error(ErrorCode::invalid_program, "function",
                  "each parameter must come straight from spotweld_parameter, and stand once");
    }
    return spotweld_node{value_of(body), variables};
  });
}

spotweld_status spotweld_call(const char* name, spotweld_node* const* arguments, size_t count,
                              spotweld_node** node) {
  return give(node, [&] { return c::call(needed(name, "name"), needed(arguments, count, "arguments")); });
}

spotweld_status spotweld_apply(const char* text, spotweld_node* const* arguments, size_t count,
                               spotweld_node** node) {
  return give(node, [&] { return apply_text(needed(text, "text"), values_of(arguments, count)); });
}

spotweld_status spotweld_struct(spotweld_node* const* fields, const char* const* names, size_t count,
                                spotweld_node** node) {
  return give(node, [&] {
    std::vector<std::string> spelled;
    for (const char* name : std::span(names, names == nullptr ? 0 : count))
      spelled.emplace_back(needed(name, "a name"));
    return structure(values_of(fields, count), std::move(spelled));
  });
}

spotweld_status spotweld_field(const spotweld_node* structure, const char* field, spotweld_node** node) {
  return give(node, [&] {
    const AnyLazy& whole = value_of(structure);
    const std::string_view name = needed(field, "field");
    const Type& type = (whole.type().is_vector() ? whole.type().element() : whole.type()).non_null();
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
    const bool is_number =
        error == std::errc() && *end == '\0' && std::ranges::count(type.field_names(), name) == 0;
    return is_number ? whole.field(index) : whole.field(name);
  });
}

spotweld_status spotweld_evaluate(const spotweld_context* context, const spotweld_node* node,
                                  const spotweld_control* control, spotweld_node** result) {
  return give(result, [&] {
    return AnyLazy(
        needed(context, "context")->context.evaluate({.control = c::held(control).control}, value_of(node)));
  });
}

spotweld_status spotweld_to_arrow(const spotweld_node* result, const ArrowSchema* wanted, ArrowSchema* schema,
                                  ArrowArray* array) {
  return attempt([&] { to_arrow(data_of(result), schema, array, wanted); });
}

spotweld_status spotweld_to_arrow_stream(const spotweld_node* result, const ArrowSchema* wanted,
                                         ArrowArrayStream* stream) {
  return attempt([&] { to_arrow(data_of(result), needed(stream, "stream"), wanted); });
}
