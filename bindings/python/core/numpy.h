#pragma once

// NumPy's arrays and Python's numbers, in and out. Small calls spend much of their time here.

#include <spotweld/any_tensor.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {

/// The elements of an `ndarray` in C order, in place, and its extents if `shape` is not null. Nothing for any
/// other object, for an empty array, or unless the elements are native scalars that lie side by side.
std::optional<Value> view_packed(nb::handle array, Extents* shape);

/// An int or a float as a scalar of that kind. Nothing for any other object, or unless the number fits.
std::optional<Value> fitted_number(nb::handle number, ScalarKind kind);

/// A scalar as an array with no axes, or a vector of scalars in place.
nb::object numbers_of(const Value& value);

/// The same, but a scalar gives one of NumPy's, and a value of any other type gives None.
nb::object plain_numbers_of(const Value& value);

}  // namespace spotweld::python
