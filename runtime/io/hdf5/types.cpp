#include "runtime/io/hdf5/types.h"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/format.h>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/files/fault.h"
#include "runtime/io/zarr/reading/items.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::io::hdf5 {
namespace {

constexpr std::string_view kReadType = "read its type";
constexpr std::string_view kMakeType = "make a type";

[[noreturn]] void refuse_type(hid_t type) {
  constexpr std::array kClasses = {"integer",  "float",     "time", "string",          "bit field", "opaque",
                                   "compound", "reference", "enum", "variable-length", "array"};
  const auto number = static_cast<std::size_t>(H5Tget_class(type));
  throw Fault(fmt::format("its type ({}, of {} bytes) is not supported",
                          number < kClasses.size() ? kClasses[number] : "unknown", H5Tget_size(type)),
              ErrorCode::unsupported);
}

bool is_bool(hid_t enumeration) {
  std::int8_t no = 1;
  std::int8_t yes = 0;
  return H5Tget_size(enumeration) == 1 && H5Tget_nmembers(enumeration) == 2 &&
         H5Tenum_valueof(enumeration, "FALSE", &no) >= 0 && H5Tenum_valueof(enumeration, "TRUE", &yes) >= 0 &&
         no == 0 && yes == 1;
}

hid_t native_type(ScalarKind kind) {
  const std::array types = {H5T_NATIVE_INT8,   H5T_NATIVE_INT8,  H5T_NATIVE_INT16,  H5T_NATIVE_INT32,
                            H5T_NATIVE_INT64,  H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32,
                            H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types.at(static_cast<std::size_t>(kind));
}

// The fields that decide what a number's bits mean, but for their order.
std::array<std::size_t, 11> format_of_number(hid_t type) {
  std::array<std::size_t, 11> format = {static_cast<std::size_t>(H5Tget_class(type)), H5Tget_size(type),
                                        H5Tget_precision(type),
                                        static_cast<std::size_t>(H5Tget_offset(type))};
  if (H5Tget_class(type) == H5T_INTEGER) {
    format[4] = H5Tget_sign(type);
  } else {
    format[5] = H5Tget_ebias(type);
    H5Tget_fields(type, &format[6], &format[7], &format[8], &format[9], &format[10]);
  }
  return format;
}

Field number_field(hid_t type) {
  using enum ScalarKind;
  const auto format = format_of_number(type);
  for (const Type& candidate :
       std::array<Type, 11>{f32, i32, i64, f64, i8, i16, u8, u16, u32, u64, Type::f16()}) {
    if (format_of_number(datatype_of(candidate)) != format) continue;
    Field field = Field::number(candidate);
    field.is_swapped = H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT);
    return field;
  }
  refuse_type(type);
}

std::vector<std::string> read_padded_strings(hid_t type, const Field& field, std::int64_t count,
                                             const ReadAs& read) {
  std::vector<std::string> texts;
  texts.reserve(count);
  std::string all(count * field.width, '\0');
  checked(read(type, all.data()), "read its strings, so the file is damaged");
  const bool has_spaces = H5Tget_strpad(type) == H5T_STR_SPACEPAD;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::string_view text = std::string_view(all).substr(i * field.width, field.width);
    texts.emplace_back(text.substr(0, has_spaces ? text.find_last_not_of(' ') + 1 : text.find('\0')));
  }
  return texts;
}

}  // namespace

Field field_of(hid_t type) {
  const H5T_class_t type_class = checked(H5Tget_class(type), kReadType);
  if (type_class == H5T_INTEGER || type_class == H5T_FLOAT) return number_field(type);
  if (type_class == H5T_ENUM) {
    const Handle base(H5Tget_super(type), kReadType);
    if (H5Tget_size(base) != H5Tget_size(type)) refuse_type(type);
    return is_bool(type) ? Field::number(ScalarKind::boolean) : number_field(base);
  }
  if (type_class != H5T_STRING) refuse_type(type);
  return {.form = H5Tis_variable_str(type) > 0 ? Field::Form::utf8 : Field::Form::bytes,
          .width = static_cast<std::int64_t>(H5Tget_size(type))};
}

Handle datatype_of(const Type& type) {
  if (type == ScalarKind::boolean) {
    Handle made(H5Tenum_create(H5T_NATIVE_INT8), kMakeType);
    for (std::int8_t value = 0; const char* name : {"FALSE", "TRUE"}) {
      checked(H5Tenum_insert(made, name, &value), kMakeType);
      ++value;
    }
    return made;
  }
  if (type.is_scalar()) return {H5Tcopy(native_type(type.scalar())), kMakeType};
  Handle made(H5Tcopy(type.is_string() ? H5T_C_S1 : H5T_NATIVE_FLOAT), kMakeType);
  if (type.is_string()) {
    checked(H5Tset_size(made, H5T_VARIABLE) | H5Tset_cset(made, H5T_CSET_UTF8), kMakeType);
  } else {
    checked(H5Tset_fields(made, 15, 10, 5, 0, 10), kMakeType);
    checked(H5Tset_size(made, 2) | H5Tset_ebias(made, 15), kMakeType);
  }
  return made;
}

Extents shape_of(hid_t space) {
  std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space), "read its shape"));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr), "read its shape");
  Extents shape(extents.begin(), extents.end());
  constexpr std::int64_t kMostElements = std::int64_t{1} << 50;
  const auto is_absurd = [](hsize_t extent) { return extent > kMostElements; };
  if (std::ranges::any_of(extents, is_absurd) ||
      byte_count(shape, 1).value_or(kMostElements) >= kMostElements)
    throw Fault(fmt::format("its shape is ({}), so the file is damaged", fmt::join(extents, ", ")));
  return shape;
}

Handle space_of(const Extents& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr), "make a shape"};
}

Items read_items(const Storage& storage, hid_t type, std::int64_t count, const ReadAs& read) {
  const Field field = field_of(type);
  const auto read_any = [&](hid_t as, void* buffer) { return count == 0 ? 0 : read(as, buffer); };
  if (!byte_count(Extents{count}, field.width)) throw std::bad_alloc();
  if (field.form == Field::Form::number) {
    std::vector<std::byte> numbers(count * field.width);
    checked(read_any(type, numbers.data()), "read its numbers, so the file is damaged");
    zarr::convert_numbers(field, numbers);
    return numbers;
  }
  std::vector<std::string> texts = field.form == Field::Form::utf8
                                       ? read_heap_strings(storage, count, read_any)
                                       : read_padded_strings(type, field, count, read_any);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (find_invalid_utf8(texts[i]))
      throw Fault(fmt::format("string {}, {}, is not UTF-8", i, excerpt(texts[i])));
  }
  return texts;
}

}  // namespace spotweld::io::hdf5
