// Lazy values, and calling operations on them.

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <spotweld/arithmetic.h>
#include <spotweld/binding.h>
#include <spotweld/dictionaries.h>
#include <spotweld/error.h>
#include <spotweld/sequences.h>
#include <spotweld/substrait.h>
#include <spotweld/text.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {
namespace {

constexpr const char* kCapsule = "spotweld::AnyLazy";

AnyLazy from_capsule(const nb::capsule& capsule) {
  const void* held = PyCapsule_GetPointer(capsule.ptr(), kCapsule);
  if (held == nullptr) throw nb::python_error();
  return *static_cast<const AnyLazy*>(held);
}

nb::capsule to_capsule(const AnyLazy& node) {
  return {new AnyLazy(node), kCapsule, [](void* doomed) noexcept { delete static_cast<AnyLazy*>(doomed); }};
}

AnyLazy as_node(nb::handle given) {
  if (nb::isinstance<AnyLazy>(given)) return nb::cast<AnyLazy>(given);
  if (nb::isinstance<nb::bool_>(given)) return AnyLazy(Value(nb::cast<bool>(given)));
  if (nb::isinstance<nb::float_>(given)) return AnyLazy(Value(nb::cast<double>(given)));
  if (nb::isinstance<nb::str>(given)) return AnyLazy(Value::string(nb::cast<std::string_view>(given)));
  if (nb::isinstance<nb::tuple>(given)) {
    std::vector<AnyLazy> fields;
    for (const nb::handle field : given) fields.push_back(as_node(field));
    return structure(fields, {});
  }
  if (std::int64_t whole = 0; nb::try_cast(given, whole)) return AnyLazy(Value(whole));
  throw Error(ErrorCode::type_mismatch, "apply",
              std::string(nb::repr(given).c_str()) + " cannot be an argument");
}

detail::Passed as_passed(nb::handle given, std::string_view name) {
  if (!nb::isinstance<nb::callable>(given)) return {as_node(given), name};
  const auto traced = [given](const AnyLazy& element) {
    return call_back<AnyLazy>(nb::borrow<nb::callable>(given), element);
  };
  return {detail::Traced(traced), name};
}

AnyLazy apply_by_name(std::string_view operation, const nb::args& arguments, const nb::kwargs& named) {
  std::vector<detail::Passed> all;
  for (const nb::handle argument : arguments) all.push_back(as_passed(argument, {}));
  for (const auto [name, argument] : named)
    all.push_back(as_passed(argument, nb::cast<std::string_view>(name)));
  return detail::apply_passed(operation, all);
}

}  // namespace

void add_nodes(nb::module_& module) {
  nb::class_<AnyLazy>(module, "Node")
      .def(nb::init<const Value&>())
      .def_static("from_capsule", from_capsule)
      .def("to_capsule", to_capsule)
      .def_prop_ro("type", [](const AnyLazy& node) { return node.type(); })
      .def("data", detail::held_data)
      .def("known_length", detail::known_length)
      .def("field", nb::overload_cast<std::size_t>(&AnyLazy::field, nb::const_))
      .def("field", nb::overload_cast<std::string_view>(&AnyLazy::field, nb::const_));

  module.def("parameter", [](const std::string& name, const Type& type) { return parameter(name, type); });
  module.def("structure", structure);
  module.def("apply_text", apply_text);
  module.def("from_substrait", [](const nb::bytes& plan, const std::map<std::string, AnyLazy>& tables) {
    return from_substrait({plan.c_str(), plan.size()}, tables);
  });
  module.def("apply_substrait", [](const nb::bytes& expressions, const AnyLazy& table) {
    return apply_substrait({expressions.c_str(), expressions.size()}, table);
  });
  module.def("apply_to_each", detail::apply_to_each);
  module.def("as_text", [](const AnyLazy& body, const std::vector<AnyLazy>& parameters) {
    auto [function, data] = detail::as_text(body, parameters);
    return std::pair(std::move(function), std::move(data));
  });
  module.def("with_tag", detail::with_tag);
  module.def("tag_of", detail::tag_of);
  module.def("cast", [](const Type& type, const AnyLazy& operand) { return cast(type, operand); });
  module.def("choose", [](const AnyLazy& condition, const AnyLazy& on_true, const AnyLazy& on_false) {
    return detail::if_else(condition, {on_true, false}, {on_false, false});
  });
  module.def("apply", apply_by_name);
  module.def("operations", [] {
    nb::list all;
    for (const auto& [group, name, signature, summary, sql_names] : operations())
      all.append(nb::make_tuple(group, name, signature, summary, sql_names));
    return all;
  });
  module.def("lookup", [](const AnyLazy& dictionary, const AnyLazy& keys) {
    return detail::probe("lookup", dictionary, keys);
  });
  module.def("reduce",
             [](const AnyLazy& array, const AnyLazy& identity, const nb::callable& function, bool commutes) {
               const auto traced = [&](const AnyLazy& left, const AnyLazy& right) {
                 return call_back<AnyLazy>(function, left, right);
               };
               return spotweld::apply(
                   "reduce", array,
                   detail::AnyCombiner{.identity = identity, .function = traced, .is_commutative = commutes});
             });
}

}  // namespace spotweld::python
