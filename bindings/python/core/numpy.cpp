#include "bindings/python/core/numpy.h"

#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

namespace spotweld::python {
namespace {

constexpr std::size_t kScalarKinds = static_cast<std::size_t>(ScalarKind::f64) + 1;

/// Found when the module loads, and never released.
struct NumPy {
  nb::handle ndarray;
  nb::handle frombuffer;
  nb::handle float64;
  std::array<nb::handle, kScalarKinds> dtypes;
} numpy;

/// Memory that an array may write to, as Python's buffer protocol shows it.
struct SharedBytes {
  std::shared_ptr<const void> data;
  std::int64_t size;

  static int export_to(PyObject* self, Py_buffer* view, int flags) {
    const SharedBytes& bytes = *nb::inst_ptr<SharedBytes>(self);
    return PyBuffer_FillInfo(view, self, const_cast<void*>(bytes.data.get()), bytes.size, 0, flags);
  }
};

/// Holds an object's buffer. Any thread may destroy it.
struct HeldBuffer {
  HeldBuffer() = default;
  HeldBuffer(const HeldBuffer&) = delete;
  HeldBuffer& operator=(const HeldBuffer&) = delete;
  ~HeldBuffer() {
    if (!is_ending()) with_gil([&] { PyBuffer_Release(&buffer); });
  }

  Py_buffer buffer{};
};

std::optional<ScalarKind> kind_of_format(std::string_view format) {
  static_assert(sizeof(long) == sizeof(std::int64_t));
  // clang-format off
  switch (format.size() == 1 ? format[0] : ' ') {
    case '?': return ScalarKind::boolean;
    case 'b': return ScalarKind::i8;
    case 'h': return ScalarKind::i16;
    case 'i': return ScalarKind::i32;
    case 'l': case 'q': return ScalarKind::i64;
    case 'B': return ScalarKind::u8;
    case 'H': return ScalarKind::u16;
    case 'I': return ScalarKind::u32;
    case 'L': case 'Q': return ScalarKind::u64;
    case 'f': return ScalarKind::f32;
    case 'd': return ScalarKind::f64;
    default: return std::nullopt;
  }
  // clang-format on
}

// The shortest arrays may lie in constants of the library's, and so are copied.
nb::object flat_array(ScalarKind kind, std::shared_ptr<const void> data, std::int64_t count) {
  const std::int64_t size = count * size_of(kind);
  const nb::object bytes =
      count <= 1 ? nb::bytearray(data.get(), size) : nb::cast(SharedBytes{std::move(data), size});
  return numpy.frombuffer(bytes, numpy.dtypes.at(static_cast<std::size_t>(kind)));
}

nb::object flat_array(const Value& value) {
  const Type& type = value.type();
  if (!type.is_vector()) return flat_array(type.scalar(), {std::shared_ptr<void>(), value.data()}, 1);
  const auto held = std::make_shared<const Value>(value.to_host());
  return flat_array(type.element().scalar(), {held, held->data()}, value.size());
}

}  // namespace

std::optional<Value> view_packed(nb::handle array, Extents* shape) {
  if (!array.type().is(numpy.ndarray)) return std::nullopt;
  auto held = std::make_shared<HeldBuffer>();
  const Py_buffer& buffer = held->buffer;
  if (PyObject_GetBuffer(array.ptr(), &held->buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const std::optional<ScalarKind> kind = kind_of_format(buffer.format);
  if (!kind || buffer.len == 0 || buffer.ndim == 0 || (shape == nullptr && buffer.ndim > 1))
    return std::nullopt;
  if (shape != nullptr) shape->assign(buffer.shape, buffer.shape + buffer.ndim);
  return Value::view(*kind, buffer.buf, buffer.len / buffer.itemsize, buffer.itemsize, std::move(held));
}

std::optional<Value> fitted_number(nb::handle number, ScalarKind kind) {
  return dispatch(kind, [&]<class T>(T /*zero*/) -> std::optional<Value> {
    std::int64_t whole = 0;
    const bool is_whole = PyLong_CheckExact(number.ptr()) && nb::try_cast(number, whole);
    if constexpr (std::is_floating_point_v<T>) {
      if (is_whole) return Value(static_cast<T>(whole));
      if (!PyFloat_CheckExact(number.ptr())) return std::nullopt;
      const double real = PyFloat_AS_DOUBLE(number.ptr());
      if (!std::isfinite(real) || std::abs(real) <= std::numeric_limits<T>::max())
        return Value(static_cast<T>(real));
    } else if constexpr (!std::is_same_v<T, bool>) {
      if (is_whole && std::in_range<T>(whole)) return Value(static_cast<T>(whole));
    }
    return std::nullopt;
  });
}

nb::object numbers_of(const Value& value) {
  return value.type().is_vector() ? flat_array(value) : flat_array(value).attr("reshape")(nb::tuple());
}

nb::object plain_numbers_of(const Value& value) {
  const Type& type = value.type();
  if (type == ScalarKind::f64) return numpy.float64(value.as<double>());
  if (type.is_scalar()) return flat_array(value)[0];
  return type.is_vector() && type.element().is_scalar() ? flat_array(value) : nb::none();
}

nb::object to_numpy(const DenseArray& array) {
  std::int64_t count = 1;
  for (const std::int64_t extent : array.shape) count *= extent;
  return flat_array(array.kind, array.data, count).attr("reshape")(array.shape);
}

void add_numpy(nb::module_& module) {
  const nb::module_ library = nb::module_::import_("numpy");
  numpy.ndarray = nb::object(library.attr("ndarray")).release();
  numpy.frombuffer = nb::object(library.attr("frombuffer")).release();
  numpy.float64 = nb::object(library.attr("float64")).release();
  for (std::size_t i = 0; i < kScalarKinds; ++i) {
    const auto kind = static_cast<ScalarKind>(i);
    const std::string letter = kind == ScalarKind::boolean ? "b"
                               : is_float(kind)            ? "f"
                               : is_signed(kind)           ? "i"
                                                           : "u";
    numpy.dtypes.at(i) = library.attr("dtype")(letter + std::to_string(size_of(kind))).release();
  }
  static const std::array<PyType_Slot, 2> kSlots = {
      {{Py_bf_getbuffer, reinterpret_cast<void*>(SharedBytes::export_to)}, {}}};
  const nb::class_<SharedBytes> shared_bytes(module, "SharedBytes", nb::type_slots(kSlots.data()));

  module.def(
      "packed_tensor",
      [](nb::handle array) -> std::optional<AnyTensor> {
        Extents shape;
        const std::optional<Value> elements = view_packed(array, &shape);
        if (!elements) return std::nullopt;
        return AnyTensor(AnyLazy(*elements), shape);
      },
      nb::arg().none());
  module.def("number_tensor", [](nb::handle number, const Type& type) -> std::optional<AnyTensor> {
    const std::optional<Value> scalar = fitted_number(number, type.scalar());
    if (!scalar) return std::nullopt;
    return AnyTensor(AnyLazy(*scalar), {});
  });
}

}  // namespace spotweld::python
