// Arrays with axes.

#include <nanobind/stl/pair.h>

#include <spotweld/any_tensor.h>
#include <spotweld/binding.h>
#include <spotweld/error.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {
namespace {

Extents extents_in(const nb::tuple& shape) {
  Extents extents;
  extents.reserve(shape.size());
  for (const nb::handle extent : shape)
    extents.push_back(extent.is_none() ? kUnknownExtent : nb::cast<std::int64_t>(extent));
  return extents;
}

nb::tuple shape_of(const AnyTensor& tensor) {
  nb::list shape;
  for (const std::int64_t extent : tensor.shape())
    shape.append(extent == kUnknownExtent ? nb::none() : nb::cast(extent));
  return nb::tuple(shape);
}

// One that no int64 holds is as far outside as any.
std::int64_t position_in(nb::handle number) {
  if (PyIndex_Check(number.ptr()) == 0)
    throw Error(ErrorCode::type_mismatch, "index", "slice indices must be integers or None");
  const Py_ssize_t position = PyNumber_AsSsize_t(number.ptr(), nullptr);
  if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return position;
}

Subscripts subscripts_in(const nb::tuple& key) {
  Subscripts parts;
  parts.reserve(key.size());
  for (const nb::handle part : key) {
    if (part.is_none() || part.is(nb::ellipsis())) {
      parts.push_back(part.is_none() ? new_axis : other_axes);
    } else if (nb::isinstance<nb::slice>(part)) {
      const auto bound = [](PyObject* given) {
        return given == Py_None ? std::nullopt : std::optional(position_in(given));
      };
      const auto* slice = reinterpret_cast<const PySliceObject*>(part.ptr());
      parts.emplace_back(Slice{bound(slice->start), bound(slice->stop), bound(slice->step).value_or(1)});
    } else {
      parts.emplace_back(position_in(part));
    }
  }
  return parts;
}

AnyTensor::Function calling(const nb::callable& function) {
  return [&function](const std::vector<AnyLazy>& values) { return call_back<AnyLazy>(function, values); };
}

int plain_kind(const AnyTensor& tensor) {
  const Type& type = tensor.element_type();
  return type.is_scalar() && type.origin().empty() ? static_cast<int>(type.scalar()) : -1;
}

}  // namespace

void add_tensors(nb::module_& module) {
  nb::enum_<Padding>(module, "Padding")
      .value("edge", Padding::edge)
      .value("wrap", Padding::wrap)
      .value("reflect", Padding::reflect)
      .value("symmetric", Padding::symmetric);

  nb::class_<AnyTensor>(module, "Tensor")
      .def("__init__", [](AnyTensor* self, const AnyLazy& elements,
                          const nb::tuple& shape) { new (self) AnyTensor(elements, extents_in(shape)); })
      .def_static("strided", [](const Value& memory, std::int64_t offset, const Extents& shape,
                                const Extents& strides) { return AnyTensor(memory, offset, shape, strides); })
      .def_static("positions", AnyTensor::positions)
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("element", [](const AnyTensor& tensor) { return tensor.element_type(); })
      .def_prop_ro("type",
                   [](const AnyTensor& tensor) {
                     return tensor.rank() == 0 ? tensor.element_type() : Type::vector(tensor.element_type());
                   })
      .def_prop_ro("plain_kind", plain_kind)
      .def_prop_ro("strides", &AnyTensor::strides)
      .def("flat", &AnyTensor::flat)
      .def("computed_order", &AnyTensor::computed_order)
      .def("at", [](const AnyTensor& tensor, const nb::tuple& key) { return tensor.at(subscripts_in(key)); })
      .def("transpose", &AnyTensor::transpose)
      .def("reshape", &AnyTensor::reshape)
      .def("broadcast_to", &AnyTensor::broadcast_to)
      .def("diagonal", &AnyTensor::diagonal)
      .def("sliding_windows", &AnyTensor::sliding_windows)
      .def("with_unit_axes", &AnyTensor::with_unit_axes)
      .def_static(
          "map",
          [](std::string_view operation, const std::vector<AnyTensor>& operands,
             const nb::callable& function) { return AnyTensor::map(operation, operands, calling(function)); })
      .def_static("combine",
                  [](std::string_view operation, const std::vector<AnyTensor>& operands,
                     const nb::callable& function) {
                    return AnyTensor::combine(operation, operands, calling(function));
                  })
      .def_static(
          "each",
          [](std::string_view operation, const std::vector<AnyTensor>& operands, std::string_view function) {
            return AnyTensor::combine(operation, operands, [&](const std::vector<AnyLazy>& values) {
              return detail::apply_to_each(function, values);
            });
          })
      .def("reduce", nb::overload_cast<const Axes&, std::string_view>(&AnyTensor::reduce, nb::const_))
      .def("mean", &AnyTensor::mean)
      .def("argmin", &AnyTensor::argmin)
      .def("argmax", &AnyTensor::argmax)
      .def("along",
           [](const AnyTensor& tensor, std::int64_t axis, const nb::callable& function) {
             return tensor.along(axis,
                                 [&](const AnyLazy& line) { return call_back<AnyLazy>(function, line); });
           })
      .def("updated", [](const AnyTensor& tensor, const nb::tuple& key,
                         const AnyTensor& values) { return tensor.updated(subscripts_in(key), values); })
      .def_static("concatenate", AnyTensor::concatenate)
      .def("roll", &AnyTensor::roll)
      .def("pad", &AnyTensor::pad)
      .def("take", &AnyTensor::take)
      .def("put", &AnyTensor::put)
      .def("matmul", &AnyTensor::matmul)
      .def_static("reshapes_in_place", AnyTensor::reshapes_in_place);
}

}  // namespace spotweld::python
