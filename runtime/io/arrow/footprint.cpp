#include "runtime/io/arrow/footprint.h"

#include <algorithm>

#include "runtime/io/arrow/reading.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld::arrow {
namespace {

// Floats, so that no count in an array can overflow them.
double stored_number(const void* buffer, ScalarKind kind, std::int64_t index) {
  if (buffer == nullptr) return 0;
  const ir::Scalar number =
      ir::Scalar::load(kind, static_cast<const std::byte*>(buffer) + index * size_of(kind));
  return std::max(static_cast<double>(number.as<std::int64_t>()), 0.0);
}

double bytes_of_strings(const Field& field, const ArrowArray& array) {
  if (array.n_buffers < 3 || array.buffers == nullptr || array.length == 0) return 0;
  double bytes = 0;
  if (field.layout == Layout::bytes) {
    bytes = stored_number(array.buffers[1], field.kind, array.offset + array.length) -
            stored_number(array.buffers[1], field.kind, array.offset);
  }
  for (std::int64_t i = 0; field.layout == Layout::byte_views && i < array.n_buffers - 3; ++i)
    bytes += stored_number(array.buffers[array.n_buffers - 1], ScalarKind::i64, i);
  return std::max(bytes, 0.0);
}

double bytes_of_element(const Field& field) {
  constexpr double kBit = 1.0 / 8;
  // clang-format off
  switch (field.layout) {
    case Layout::null: return 0;
    case Layout::bits: return 2 * kBit;
    case Layout::structure: case Layout::fixed_list: return kBit;
    case Layout::byte_views: return kBit + kViewBytes;
    case Layout::list_view: return kBit + 2 * static_cast<double>(field.width);
    case Layout::unsupported: return sizeof(std::int64_t);
    default: return kBit + static_cast<double>(field.width);
  }
  // clang-format on
}

double bytes_of_array(const Field& field, const ArrowArray* array) {
  if (array == nullptr || !has_possible_extent(*array)) return 0;
  const double own =
      static_cast<double>(array->length) * bytes_of_element(field) + bytes_of_strings(field, *array);
  if (field.layout == Layout::dictionary) return own + bytes_of_array(field.children[0], array->dictionary);
  double children = 0;
  for (std::int64_t i = 0;
       array->children != nullptr && i < std::min(array->n_children, std::ssize(field.children)); ++i)
    children += bytes_of_array(field.children[i], array->children[i]);
  return own + children;
}

}  // namespace

std::int64_t footprint(const Field& field, const ArrowArray& array) {
  return static_cast<std::int64_t>(std::min(bytes_of_array(field, &array), static_cast<double>(kLongest)));
}

}  // namespace spotweld::arrow
