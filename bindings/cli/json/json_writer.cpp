#include "bindings/cli/json/json_writer.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <vector>

#include <fmt/compile.h>

#include <spotweld/codec.h>
#include <spotweld/vec.h>

#include "bindings/cli/json/json_string.h"
#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {
namespace {

template <class T>
void append_scalar(std::string& text, T scalar) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(scalar)) {
      text += std::isnan(scalar) ? "NaN" : scalar > 0 ? "Infinity" : "-Infinity";
      return;
    }
  }
  char digits[32];  // The longest scalar, an f64, takes 24.
  char* const end = fmt::format_to(digits, FMT_COMPILE("{}"), scalar);
  text.append(digits, end - digits);
  if (std::is_floating_point_v<T> && std::none_of(digits, end, [](char c) { return c == '.' || c == 'e'; }))
    text += ".0";
}

/// A vector taken apart once, so that writing an element makes no `Value`.
struct Columns {
  explicit Columns(Value whole) : vector(std::move(whole)), kind(vector.type().element().kind()) {
    const Type& element = vector.type().element();
    if (element.is_scalar()) {
      scalar = element.scalar();
      scalars = vector.data();
    } else if (element.is_structure()) {
      for (std::size_t field = 0; field < element.fields().size(); ++field)
        children.emplace_back(vector.column(field));
    } else if (element.is_vector() || element.is_string()) {
      offsets.emplace(vector.offsets());
      children.emplace_back(vector.elements());
    } else if (element.is_nullable()) {
      scalars = vector.validity().data();
      children.emplace_back(vector.payloads());
    }
  }

  Value vector;
  Type::Kind kind;  ///< Of an element.
  ScalarKind scalar = ScalarKind::i64;
  const void* scalars = nullptr;  ///< Or for nullables, which are not null.
  std::optional<Indices> offsets;
  std::vector<Columns> children;
};

class JsonWriter {
 public:
  void write_line(const Value& value) {
    write(value);
    print(pending_ += '\n');
  }

 private:
  static constexpr std::size_t kPieceBytes = 1 << 16;

  void write(const Value& value) {
    const Type& type = value.type();
    if (type.is_scalar()) return write_scalar(type.scalar(), value.data(), 0);
    if (type.is_string()) return append_json_string(pending_, value.text());
    if (type.is_nullable()) return value.is_null() ? write_null() : write(value.non_null());
    if (type.is_logical()) return write_logical(value);
    const auto write_part = [&](std::int64_t part) { write(value[part]); };
    if (type.is_structure()) return write_structure(type, write_part);
    if (type.is_simd()) return write_array(0, value.size(), write_part);
    write_elements(Columns(type.is_dictionary() ? value.entries() : value), 0, value.size());
  }

  void write_logical(const Value& value) {
    const Type& type = value.type();
    if (is_json_string(type)) return append_json_string(pending_, value.format());
    if (type.is(LogicalKind::category)) return write(Value::parse(value.format(), type.category_values()));
    if (type.is(LogicalKind::f16)) return write_half(value);
    pending_ += value.format();
  }

  // Finding a half's shortest digits is slow, and there are few halves.
  void write_half(const Value& half) {
    const auto [known, is_new] = halves_.try_emplace(half.storage().as<std::uint16_t>());
    if (is_new) append_scalar(known->second, Value::parse(half.format(), ScalarKind::f64).as<double>());
    pending_ += known->second;
  }

  void write_null() { pending_ += "null"; }

  void write_scalar(ScalarKind kind, const void* scalars, std::int64_t index) {
    dispatch(kind, [&]<class T>(T) { append_scalar(pending_, static_cast<const T*>(scalars)[index]); });
  }

  void write_elements(const Columns& columns, std::int64_t begin, std::int64_t end) {
    write_array(begin, end, [&](std::int64_t index) { write_element(columns, index); });
  }

  void write_element(const Columns& columns, std::int64_t index) {
    if (columns.kind == Type::Kind::scalar) {
      write_scalar(columns.scalar, columns.scalars, index);
    } else if (columns.kind == Type::Kind::structure) {
      write_structure(columns.vector.type().element(),
                      [&](std::int64_t field) { write_element(columns.children[field], index); });
    } else if (columns.kind == Type::Kind::nullable) {
      static_cast<const bool*>(columns.scalars)[index] ? write_element(columns.children[0], index)
                                                       : write_null();
    } else if (columns.kind == Type::Kind::string) {
      const char* const bytes = static_cast<const char*>(columns.children[0].scalars);
      append_json_string(pending_,
                         {bytes + (*columns.offsets)[index], bytes + (*columns.offsets)[index + 1]});
    } else if (columns.offsets) {
      write_elements(columns.children[0], (*columns.offsets)[index], (*columns.offsets)[index + 1]);
    } else {
      write(columns.vector[index]);
    }
  }

  template <class WriteField>
  void write_structure(const Type& type, const WriteField& write_field) {
    const std::vector<std::string>& names = type.field_names();
    if (names.empty()) return write_array(0, std::ssize(type.fields()), write_field);
    for (std::int64_t field = 0; field < std::ssize(names); ++field) {
      pending_ += field == 0 ? "{" : ", ";
      append_json_string(pending_, names[field]);
      pending_ += ": ";
      write_field(field);
    }
    pending_ += '}';
  }

  template <class WriteItem>
  void write_array(std::int64_t begin, std::int64_t end, const WriteItem& write_item) {
    pending_ += '[';
    for (std::int64_t index = begin; index < end; ++index) {
      if (index != begin) pending_ += ", ";
      write_item(index);
      if (pending_.size() < kPieceBytes) continue;
      print(pending_);
      pending_.clear();
    }
    pending_ += ']';
  }

  std::string pending_;
  std::unordered_map<std::uint16_t, std::string> halves_;
};

}  // namespace

void print_json(const Value& result) { JsonWriter().write_line(result); }

std::string to_json(double number) {
  std::string text;
  append_scalar(text, number);
  return text;
}

}  // namespace spotweld::cli
