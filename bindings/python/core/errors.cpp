#include <cstring>

#include <spotweld/error.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {
namespace {

// What Python's own code raised in a callback, if that is what `error` reports.
nb::object cause_of(const Error& error) {
  try {
    std::rethrow_if_nested(error);
  } catch (const nb::python_error& cause) {
    return nb::borrow(cause.value());
  } catch (const std::exception&) {
    return nb::none();
  }
  return nb::none();
}

void raise_in_python(const Error& error) {
  const nb::object message = nb::steal(
      PyUnicode_DecodeUTF8(error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "replace"));
  const nb::object made =
      nb::module_::import_("spotweld.errors")
          .attr("_from_core")(static_cast<int>(error.code()), message, error.position(), cause_of(error));
  PyErr_SetObject(made.type().ptr(), made.ptr());
}

}  // namespace

void add_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*unused*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise_in_python(error);
    } catch (const std::bad_alloc&) {
      raise_in_python(Error(ErrorCode::out_of_memory, "allocate", "the system has no memory to give"));
    }
  });
}

}  // namespace spotweld::python
