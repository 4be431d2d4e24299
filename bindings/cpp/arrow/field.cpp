#include "bindings/cpp/arrow/field.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <string_view>

#include <fmt/format.h>

#include <spotweld/error.h>

namespace spotweld::arrow {
namespace {

using enum ScalarKind;

constexpr int kDeepest = 64;
constexpr int kMostDigits = 18;

struct Format {
  std::string_view code;  ///< The whole format, or its start if that ends in a colon.
  std::string_view name;
  Layout layout = Layout::unsupported;
  ScalarKind kind = i64;
};

// clang-format off
constexpr auto kFormats = std::to_array<Format>({
    {"b", "boolean", Layout::bits, boolean},
    {"c", "int8", Layout::fixed, i8},    {"C", "uint8", Layout::fixed, u8},
    {"s", "int16", Layout::fixed, i16},  {"S", "uint16", Layout::fixed, u16},
    {"i", "int32", Layout::fixed, i32},  {"I", "uint32", Layout::fixed, u32},
    {"l", "int64", Layout::fixed, i64},  {"L", "uint64", Layout::fixed, u64},
    {"f", "float32", Layout::fixed, f32}, {"g", "float64", Layout::fixed, f64},
    {"tdD", "date32", Layout::fixed, i32}, {"tdm", "date64", Layout::fixed},
    {"tts", "time32", Layout::fixed, i32}, {"ttm", "time32", Layout::fixed, i32},
    {"ttu", "time64", Layout::fixed},      {"ttn", "time64", Layout::fixed},
    {"tss:", "timestamp", Layout::fixed},  {"tsm:", "timestamp", Layout::fixed},
    {"tsu:", "timestamp", Layout::fixed},  {"tsn:", "timestamp", Layout::fixed},
    {"tDs", "duration", Layout::fixed},    {"tDm", "duration", Layout::fixed},
    {"tDu", "duration", Layout::fixed},    {"tDn", "duration", Layout::fixed},
    {"u", "string", Layout::bytes, i32},  {"U", "large_string", Layout::bytes}, {"vu", "string_view", Layout::byte_views},
    {"z", "binary", Layout::bytes, i32},  {"Z", "large_binary", Layout::bytes}, {"vz", "binary_view", Layout::byte_views},
    {"+l", "list", Layout::list, i32},    {"+L", "large_list", Layout::list},   {"+m", "map", Layout::list, i32},
    {"+vl", "list_view", Layout::list_view, i32}, {"+vL", "large_list_view", Layout::list_view},
    {"+s", "struct", Layout::structure},
    // The layouts of these two depend on what follows the colon.
    {"d:", "decimal"}, {"+w:", "fixed_size_list"},
    {"n", "null"}, {"e", "float16"}, {"w:", "fixed_size_binary"}, {"+r", "run_end_encoded"},
    {"+ud:", "dense_union"}, {"+us:", "sparse_union"},
    {"tiM", "month_interval"}, {"tiD", "day_time_interval"}, {"tin", "month_day_nano_interval"},
});
// clang-format on

const Format* find_format(std::string_view format) {
  const auto* found = std::ranges::find_if(kFormats, [&](const Format& known) {
    return known.code.ends_with(':') ? format.starts_with(known.code) : format == known.code;
  });
  return found == kFormats.end() ? nullptr : found;
}

[[noreturn]] void refuse_schema(const std::string& message) {
  throw Error(ErrorCode::invalid_value, "Arrow schema", message);
}

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the widths keep the numbers in range.
void read_parameters(Field& field) {
  int digits = 0;
  int scale = 0;
  int bits = 128;
  if (std::sscanf(field.format.c_str(), "d:%9d,%9d,%9d", &digits, &scale, &bits) >= 2 &&
      digits <= kMostDigits && (bits == 32 || bits == 64 || bits == 128 || bits == 256)) {
    field.layout = Layout::fixed;
    field.kind = bits == 32 ? i32 : i64;
    field.width = bits / 8;
  }
  if (int length = 0; std::sscanf(field.format.c_str(), "+w:%9d", &length) == 1 && length >= 0) {
    field.layout = Layout::fixed_list;
    field.width = length;
  }
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

Field read_field(const ArrowSchema& schema, int depth) {
  if (schema.format == nullptr) refuse_schema("a field has no format");
  if (depth > kDeepest) refuse_schema(fmt::format("fields nest more than {} deep", kDeepest));
  Field field = field_of_format(schema.format);
  field.name = schema.name == nullptr ? "" : schema.name;
  field.is_nullable = (schema.flags & ARROW_FLAG_NULLABLE) != 0;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    if (schema.children == nullptr || schema.children[i] == nullptr)
      refuse_schema(fmt::format("the field '{}' lacks child {}", field.name, i));
    field.children.push_back(read_field(*schema.children[i], depth + 1));
  }
  const bool is_list = field.layout >= Layout::list && field.layout <= Layout::fixed_list;
  if (field.layout != Layout::unsupported && field.layout != Layout::structure &&
      schema.n_children != (is_list ? 1 : 0))
    refuse_schema(fmt::format("the {} '{}' has {} children", describe(field), field.name, schema.n_children));
  if (schema.dictionary == nullptr) return field;
  if (field.format.size() != 1 || field.layout != Layout::fixed || !is_integer(field.kind))
    refuse_schema(fmt::format("the dictionary '{}' has indices of {}", field.name, describe(field)));
  field.layout = Layout::dictionary;
  field.children = {read_field(*schema.dictionary, depth + 1)};
  return field;
}

/// What an exported schema points at. A consumer may move a child out, so each has its own.
struct SchemaData {
  std::string name;
  std::string format;
  std::vector<ArrowSchema> children;
  std::vector<ArrowSchema*> pointers;

  ~SchemaData() {
    for (ArrowSchema& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }
};

void release_schema(ArrowSchema* schema) {
  delete static_cast<SchemaData*>(schema->private_data);
  schema->release = nullptr;
}

}  // namespace

Field field_of_format(const std::string& format) {
  Field field{.format = format, .is_text = format == "u" || format == "U" || format == "vu"};
  if (const Format* known = find_format(format)) {
    field.layout = known->layout;
    field.kind = known->kind;
    field.width = size_of(known->kind);
    read_parameters(field);
  }
  return field;
}

std::string format_of(ScalarKind kind) {
  return std::string(std::ranges::find(kFormats, kind, &Format::kind)->code);
}

Field read_schema(const ArrowSchema& schema) {
  if (schema.release == nullptr) refuse_schema("it has been released");
  return read_field(schema, 0);
}

void write_schema(const Field& field, ArrowSchema* schema) {
  auto data = std::make_unique<SchemaData>();
  data->name = field.name;
  data->format = field.format;
  data->children.resize(field.children.size());
  for (ArrowSchema& child : data->children) {
    write_schema(field.children[data->pointers.size()], &child);
    data->pointers.push_back(&child);
  }
  *schema = {.format = data->format.c_str(),
             .name = data->name.c_str(),
             .flags = field.is_nullable ? ARROW_FLAG_NULLABLE : 0,
             .n_children = std::ssize(data->pointers),
             .children = data->pointers.data(),
             .release = release_schema};
  schema->private_data = data.release();
}

std::string describe(const Field& field) {
  if (field.layout == Layout::dictionary) return "dictionary of " + describe(field.children[0]);
  const Format* known = find_format(field.format);
  return fmt::format("{} (format '{}')", known != nullptr ? known->name : "an unknown type", field.format);
}

std::string place_of(const Field& field, const std::string& parent) {
  if (parent.empty()) return field.name.empty() ? "Arrow array" : fmt::format("column '{}'", field.name);
  return field.name.empty() ? parent : fmt::format("{}, field '{}'", parent, field.name);
}

Type leaf_type(const Field& field, const std::string& place) {
  if (field.layout == Layout::unsupported) {
    throw Error(
        ErrorCode::unsupported, place,
        fmt::format("Arrow's {} is not supported{}", describe(field),
                    field.format.starts_with("d:") ? "\n  hint: a decimal may have up to 18 digits" : ""));
  }
  if (field.layout <= Layout::fixed) return field.kind;
  return field.is_text ? Type::string() : Type::vector(u8);
}

}  // namespace spotweld::arrow
