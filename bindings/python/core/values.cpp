// Types and data: NumPy's arrays, DLPack's tensors and Arrow's capsules, in and out with no copy.

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <spotweld/arrow.h>
#include <spotweld/binding.h>
#include <spotweld/c_api.h>
#include <spotweld/error.h>

#include "bindings/python/core/core.h"
#include "bindings/python/core/numpy.h"

namespace spotweld::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;

nb::dlpack::dtype dtype_of(ScalarKind kind) {
  return dispatch(kind, [](auto zero) { return nb::dtype<decltype(zero)>(); });
}

ScalarKind kind_in(const Tensor& tensor) {
  for (int kind = 0; kind <= static_cast<int>(ScalarKind::f64); ++kind) {
    if (dtype_of(static_cast<ScalarKind>(kind)) == tensor.dtype()) return static_cast<ScalarKind>(kind);
  }
  throw Error(ErrorCode::type_mismatch, "lazy", "a tensor must hold bools, integers, float32 or float64");
}

// Unlike a tensor's, a buffer's stride may be any number of bytes.
Value view_buffer(const Type& scalar, nb::handle array) {
  const nb::object view = nb::steal(PyMemoryView_FromObject(array.ptr()));
  if (!view.is_valid()) throw nb::python_error();
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.ptr());
  if (buffer.ndim != 1 || buffer.itemsize != size_of(scalar.scalar()))
    throw Error(ErrorCode::internal, "lazy", "a buffer does not fit its type");
  return Value::view(scalar.scalar(), buffer.buf, buffer.shape[0], buffer.strides[0],
                     share_with_threads(view));
}

// One axis with any stride, or several in C order.
Value view_on_gpu(const Tensor& tensor, const Context& context) {
  const ScalarKind kind = kind_in(tensor);
  const auto length = static_cast<std::int64_t>(tensor.size());
  for (std::int64_t axis = static_cast<std::int64_t>(tensor.ndim()) - 1, step = 1;
       tensor.ndim() > 1 && length > 0 && axis >= 0; --axis) {
    if (tensor.shape(axis) > 1 && tensor.stride(axis) != step)
      throw Error(ErrorCode::invalid_value, "lazy", "a tensor of several axes must be contiguous");
    step *= static_cast<std::int64_t>(tensor.shape(axis));
  }
  const std::int64_t stride = size_of(kind) * (tensor.ndim() == 1 ? tensor.stride(0) : 1);
  return context.view_on_gpu(kind, tensor.data(), length, stride, share_with_threads(tensor));
}

template <class Held>
nb::capsule owner_of(const Held& held) {
  return {new Held(held), [](void* doomed) noexcept { delete static_cast<Held*>(doomed); }};
}

nb::object export_from_gpu(const Value& vector, const std::vector<std::size_t>& shape) {
  return nb::ndarray<nb::array_api>(const_cast<void*>(vector.gpu_data()), shape.size(), shape.data(),
                                    owner_of(vector), nullptr, dtype_of(vector.type().element().scalar()),
                                    nb::device::cuda::value, vector.gpu().value())
      .cast();
}

nb::list strings_of(const Value& vector) {
  const Indices offsets(vector.offsets());
  const Value elements = vector.elements();
  const auto* bytes = static_cast<const char*>(elements.data());
  nb::list all;
  for (std::int64_t i = 0; i < vector.size(); ++i)
    all.append(std::string_view(bytes + offsets[i], offsets[i + 1] - offsets[i]));
  return all;
}

template <class Struct>
Struct* struct_in(nb::handle capsule, const char* name) {
  if (capsule.is_none()) return nullptr;
  void* found = PyCapsule_GetPointer(capsule.ptr(), name);
  if (found == nullptr) throw nb::python_error();
  return static_cast<Struct*>(found);
}

template <class Struct>
nb::capsule new_capsule(const char* name) {
  return {new Struct{}, name, [](void* doomed) noexcept {
            const std::unique_ptr<Struct> held(static_cast<Struct*>(doomed));
            if (held->release != nullptr) held->release(held.get());
          }};
}

void add_types(nb::module_& module) {
  nb::class_<Type>(module, "Type")
      .def("__init__", [](Type* self, std::string_view text) { new (self) Type(parse_type(text)); })
      .def("__str__", &Type::to_string)
      .def("is_same", [](const Type& left, const Type& right) { return left == right; })
      .def_prop_ro("is_scalar", &Type::is_scalar)
      .def_prop_ro("is_structure", &Type::is_structure)
      .def_prop_ro("is_vector", &Type::is_vector)
      .def_prop_ro("is_dictionary", &Type::is_dictionary)
      .def_prop_ro("is_string", &Type::is_string)
      .def_prop_ro("is_nullable", &Type::is_nullable)
      .def_prop_ro("is_logical", &Type::is_logical)
      .def_prop_ro("plain_kind",
                   [](const Type& type) {
                     const Type& item = type.is_vector() ? type.element() : type;
                     return item.is_scalar() && item.origin().empty() ? static_cast<int>(item.scalar()) : -1;
                   })
      .def_prop_ro("text", &Type::to_string_with_origins)
      .def_prop_ro("origin", &Type::origin)
      .def_prop_ro("kind", detail::kind_name)
      .def_prop_ro("unit", detail::unit_name)
      .def_prop_ro("zone", [](const Type& type) { return type.logical().zone; })
      .def_prop_ro("precision", [](const Type& type) { return type.logical().precision; })
      .def_prop_ro("scale", [](const Type& type) { return type.logical().scale; })
      .def_prop_ro("category_values", [](const Type& type) { return type.category_values(); })
      .def_prop_ro("element", [](const Type& type) { return type.element(); })
      .def_prop_ro("key", [](const Type& type) { return type.key(); })
      .def_prop_ro("value", [](const Type& type) { return type.value(); })
      .def_prop_ro("non_null", [](const Type& type) { return type.non_null(); })
      .def_prop_ro("fields", [](const Type& type) { return type.fields(); })
      .def_prop_ro("field_names", &Type::field_names);
}

void add_arrow(nb::module_& module) {
  constexpr const char* kSchema = "arrow_schema";
  constexpr const char* kArray = "arrow_array";
  constexpr const char* kStream = "arrow_array_stream";
  module.def("arrow_type",
             [](const nb::capsule& schema) { return arrow_type(*struct_in<ArrowSchema>(schema, kSchema)); });
  module.def("from_arrow_array", [](const nb::capsule& schema, const nb::capsule& array) {
    return from_arrow(*struct_in<ArrowSchema>(schema, kSchema), struct_in<ArrowArray>(array, kArray));
  });
  module.def("from_arrow_stream", [](const nb::capsule& capsule) {
    auto* stream = struct_in<ArrowArrayStream>(capsule, kStream);
    const GilRelease others_may_run;
    return from_arrow(stream);
  });
  module.def("from_arrow_deferred", [](const nb::capsule& capsule) {
    auto* stream = struct_in<ArrowArrayStream>(capsule, kStream);
    const GilRelease others_may_run;
    return from_arrow_deferred(stream);
  });
  module.def(
      "to_arrow_array",
      [](const Value& value, nb::handle wanted) {
        const std::pair made(new_capsule<ArrowSchema>(kSchema), new_capsule<ArrowArray>(kArray));
        to_arrow(value, struct_in<ArrowSchema>(made.first, kSchema),
                 struct_in<ArrowArray>(made.second, kArray), struct_in<ArrowSchema>(wanted, kSchema));
        return made;
      },
      nb::arg(), nb::arg().none());
  module.def(
      "to_arrow_stream",
      [](const Value& value, nb::handle wanted) {
        nb::capsule made = new_capsule<ArrowArrayStream>(kStream);
        to_arrow(value, struct_in<ArrowArrayStream>(made, kStream), struct_in<ArrowSchema>(wanted, kSchema));
        return made;
      },
      nb::arg(), nb::arg().none());
}

}  // namespace

DenseArray dense_view(nb::handle array) {
  const Tensor tensor(nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(array));
  return {kind_in(tensor),
          {tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()},
          {share_with_threads(tensor), tensor.data()}};
}

void add_values(nb::module_& module) {
  add_types(module);
  nb::class_<Value>(module, "Value")
      .def_static("view", view_buffer)
      .def_static(
          "view_on_gpu",
          [](const Tensor& tensor, const Context& context) {
            return std::pair(view_on_gpu(tensor, context),
                             std::vector(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()));
          },
          nb::arg().noconvert(), nb::arg())
      .def_static("dictionary", &Value::dictionary, WithoutGil())
      .def_static("strings", [](const std::vector<std::string_view>& texts) { return Value::strings(texts); })
      .def_static("null", &Value::null)
      .def_static("from_storage", &Value::from_storage)
      .def_static("repeated",
                  [](const Value& element, std::size_t length) {
                    return Value::vector(element.type(), std::vector(length, element));
                  })
      .def_static("with_validity", &Value::with_validity)
      .def_static("segments", &Value::segments)
      .def_static("zip", &Value::zip)
      .def_prop_ro("type", [](const Value& value) { return value.type(); })
      .def_prop_ro("gpu", &Value::gpu)
      .def("__len__", &Value::size)
      .def("__getitem__", nb::overload_cast<std::int64_t>(&Value::operator[], nb::const_))
      .def("column", nb::overload_cast<std::size_t>(&Value::column, nb::const_))
      .def("is_null", &Value::is_null)
      .def("non_null", &Value::non_null)
      .def("entries", &Value::entries)
      .def("offsets", &Value::offsets)
      .def("elements", &Value::elements)
      .def("validity", &Value::validity)
      .def("payloads", &Value::payloads)
      .def("storage", &Value::storage)
      .def("as_input", detail::as_input)
      .def("text", &Value::text)
      .def("texts", strings_of)
      .def("numbers", numbers_of)
      .def("plain_numbers", plain_numbers_of)
      .def("export_from_gpu", export_from_gpu);
  add_arrow(module);
}

}  // namespace spotweld::python
