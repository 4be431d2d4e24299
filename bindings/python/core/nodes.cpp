// Lazy values, and the operations on them that trace a function.

#include <nanobind/stl/pair.h>

#include <spotweld/arithmetic.h>
#include <spotweld/binding.h>
#include <spotweld/dictionaries.h>
#include <spotweld/sequences.h>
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
  module.def("apply_to_each", detail::apply_to_each);
  module.def("as_text", [](const AnyLazy& body, const std::vector<AnyLazy>& parameters) {
    auto [function, data] = detail::as_text(body, parameters);
    return std::pair(std::move(function), std::move(data));
  });
  module.def("cast", [](const Type& type, const AnyLazy& operand) { return cast(type, operand); });
  module.def("choose", [](const AnyLazy& condition, const AnyLazy& on_true, const AnyLazy& on_false) {
    return detail::if_else(condition, {on_true, false}, {on_false, false});
  });
  module.def("zip", detail::zip);
  module.def("concat", detail::concat);
  module.def("iota", detail::iota);
  module.def("gather", detail::gather);
  module.def("lookup", detail::lookup);
  module.def("segments", detail::segments);
  module.def("partition", detail::partition);
  module.def("connected_groups", detail::connected_groups);
  module.def("map", tracing(detail::map));
  module.def("filter", tracing(detail::filter));
  module.def("iterate", tracing(detail::iterate));
  module.def("sort_by", [](const AnyLazy& array, const nb::callable& key, bool descends) {
    const auto traced = [&](const AnyLazy& element) { return call_back<AnyLazy>(key, element); };
    return detail::sort_by(array, traced, descends ? SortOrder::descending : SortOrder::ascending);
  });
  module.def("reduce", [](const AnyLazy& array, const AnyLazy& identity, const nb::callable& function,
                          bool commutes) {
    const auto traced = [&](const AnyLazy& left, const AnyLazy& right) {
      return call_back<AnyLazy>(function, left, right);
    };
    return detail::reduce(array, {.identity = identity, .function = traced, .is_commutative = commutes});
  });
}

}  // namespace spotweld::python
