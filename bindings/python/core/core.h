#pragma once

// The module `spotweld._core`. It is the public C++ interface with little added, and the package around it
// gives that Python's manners. spotweld/_core.pyi lists it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <spotweld/context.h>
#include <spotweld/formats.h>
#include <spotweld/sequences.h>

#include "bindings/python/core/gil.h"

namespace spotweld::python {

namespace nb = nanobind;

/// For a call that may compile or run.
using WithoutGil = nb::call_guard<GilRelease>;

/// Lets C++ hold `held`, and drop it in any thread.
template <class T>
std::shared_ptr<const T> share_with_threads(T held) {
  return {new T(std::move(held)), [](const T* doomed) {
            if (!is_ending()) with_gil([&] { delete doomed; });
          }};
}

/// A NumPy array in C order, in place.
DenseArray dense_view(nb::handle array);
/// The same the other way. It may be written to.
nb::object to_numpy(const DenseArray& array);

void add_errors();
void add_values(nb::module_& module);
void add_numpy(nb::module_& module);
void add_nodes(nb::module_& module);
void add_tensors(nb::module_& module);
void add_logical(nb::module_& module);
void add_contexts(nb::module_& module);
void add_stateful(nb::module_& module);
void add_storage(nb::module_& module);
void add_anndata(nb::module_& module);
void add_loader(nb::module_& module);

}  // namespace spotweld::python
