#include "runtime/io/arrow/field.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <spotweld/error.h>

#include "ir/core/logical_type.h"

namespace spotweld::arrow {
namespace {

using enum ScalarKind;

constexpr int kDeepest = 64;
constexpr std::string_view kExtensionKey = "ARROW:extension:name";
constexpr std::string_view kUuidName = "arrow.uuid";
// Its numbers count months, quarters or other steps, so they would be misread as integers.
constexpr std::string_view kPeriodName = "pandas.period";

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
    {"n", "null", Layout::null}, {"e", "float16", Layout::fixed, u16},
    {"tiM", "month_interval", Layout::fixed, i32}, {"tiD", "day_time_interval", Layout::fixed},
    {"tin", "month_day_nano_interval", Layout::fixed},
    // The layouts of these three depend on what follows the colon.
    {"d:", "decimal"}, {"+w:", "fixed_size_list"}, {"w:", "fixed_size_binary"},
    {"+r", "run_end_encoded"}, {"+ud:", "dense_union"}, {"+us:", "sparse_union"},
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

struct DecimalFormat {
  int digits = 0;
  int scale = 0;
  int bits = 128;
};

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the widths keep the numbers in range.
std::optional<DecimalFormat> parse_decimal_format(const std::string& format) {
  DecimalFormat read;
  if (std::sscanf(format.c_str(), "d:%9d,%9d,%9d", &read.digits, &read.scale, &read.bits) < 2)
    return std::nullopt;
  const int most = read.bits == 32                        ? 9
                   : read.bits == 64                      ? ir::kMostNarrowDigits
                   : read.bits == 128 || read.bits == 256 ? ir::kMostDigits
                                                          : 0;
  const bool is_held =
      read.digits >= 1 && read.digits <= most && read.scale >= 0 && read.scale <= read.digits;
  return is_held ? std::optional(read) : std::nullopt;
}

void read_parameters(Field& field) {
  if (const std::optional<DecimalFormat> decimal = parse_decimal_format(field.format)) {
    field.layout = Layout::fixed;
    field.kind = decimal->bits == 32 ? i32 : i64;
    field.width = decimal->bits / 8;
    if (decimal->bits > 64) field.words = {u64, i64};
    if (decimal->bits > 128) field.words = {u64, i64, i64, i64};
  }
  if (field.format == "tiD") field.words = {i32, i32};
  if (field.format == "tin") {
    field.words = {i32, i32, i64};
    field.width = 16;
  }
  const bool is_list = field.format.starts_with('+');
  if (int length = 0;
      std::sscanf(field.format.c_str() + (is_list ? 1 : 0), "w:%9d", &length) == 1 && length >= 0) {
    field.layout = is_list ? Layout::fixed_list : Layout::fixed_bytes;
    field.width = length;
  }
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

// A count of pairs, and then each key and value after its length.
void read_metadata(const char* metadata, Field& field) {
  if (metadata == nullptr) return;
  const char* next = metadata;
  const auto take_count = [&] {
    std::int32_t count = 0;
    std::memcpy(&count, std::exchange(next, next + sizeof(count)), sizeof(count));
    if (count < 0) refuse_schema(fmt::format("the metadata of '{}' has a negative length", field.name));
    return count;
  };
  const auto take_text = [&] {
    const std::int32_t size = take_count();
    return std::string_view(std::exchange(next, next + size), size);
  };
  const std::int32_t pairs = take_count();
  for (std::int32_t i = 0; i < pairs; ++i) {
    const std::string_view key = take_text();
    const std::string_view value = take_text();
    if (key != kExtensionKey) continue;
    if (value == kPeriodName) field.layout = Layout::unsupported;
    if (value == kUuidName && field.format == "w:16") {
      field.layout = Layout::fixed;
      field.words = {u64, u64};
    }
  }
  if (pairs > 0) field.metadata.assign(metadata, next);
}

std::optional<Type> temporal_type(const std::string& format) {
  if (!format.starts_with('t')) return std::nullopt;
  if (format[1] == 'd') return Type::date();
  if (format[1] == 'i')
    return Type::interval(format[2] == 'n' ? TimeUnit::nanosecond : TimeUnit::microsecond);
  const auto unit =
      static_cast<TimeUnit>(static_cast<std::size_t>(TimeUnit::second) + kUnitLetters.find(format[2]));
  return format[1] == 't'   ? Type::time(unit)
         : format[1] == 'D' ? Type::duration(unit)
                            : Type::timestamp(unit, format.substr(4));
}

Field read_field(const ArrowSchema& schema, int depth) {
  if (schema.format == nullptr) refuse_schema("a field has no format");
  if (depth > kDeepest) refuse_schema(fmt::format("fields nest more than {} deep", kDeepest));
  Field field = field_of_format(schema.format);
  field.name = schema.name == nullptr ? "" : schema.name;
  field.is_nullable = (schema.flags & ARROW_FLAG_NULLABLE) != 0;
  field.flags = schema.flags & (ARROW_FLAG_DICTIONARY_ORDERED | ARROW_FLAG_MAP_KEYS_SORTED);
  read_metadata(schema.metadata, field);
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
  if (field.format.size() != 1 || field.format == "e" || field.layout != Layout::fixed ||
      !is_integer(field.kind))
    refuse_schema(fmt::format("the dictionary '{}' has indices of {}", field.name, describe(field)));
  field.layout = Layout::dictionary;
  field.children = {read_field(*schema.dictionary, depth + 1)};
  return field;
}

/// What an exported schema points at. A consumer may move a child out, so each has its own.
struct SchemaData {
  std::string name;
  std::string format;
  std::string metadata;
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

bool Field::is_ordered() const {
  return layout == Layout::dictionary && (flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
}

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
  data->metadata = field.metadata;
  data->children.resize(field.children.size());
  for (ArrowSchema& child : data->children) {
    write_schema(field.children[data->pointers.size()], &child);
    data->pointers.push_back(&child);
  }
  const bool is_dictionary = field.layout == Layout::dictionary;
  *schema = {.format = data->format.c_str(),
             .name = data->name.c_str(),
             .metadata = data->metadata.empty() ? nullptr : data->metadata.data(),
             .flags = field.flags | (field.is_nullable ? ARROW_FLAG_NULLABLE : 0),
             .n_children = is_dictionary ? 0 : std::ssize(data->pointers),
             .children = is_dictionary ? nullptr : data->pointers.data(),
             .dictionary = is_dictionary ? data->pointers[0] : nullptr,
             .release = release_schema};
  schema->private_data = data.release();
}

std::string describe(const Field& field) {
  if (field.layout == Layout::dictionary) return "dictionary of " + describe(field.children[0]);
  const Format* known = find_format(field.format);
  return fmt::format("{} (format '{}')", known != nullptr ? known->name : "an unknown type", field.format);
}

std::string place_of(const Field& field, const std::string& parent) {
  constexpr const char* kWhole = "Arrow array";
  if (parent.empty() || parent == kWhole)
    return field.name.empty() ? kWhole : fmt::format("column '{}'", field.name);
  return field.name.empty() ? parent : fmt::format("{}, field '{}'", parent, field.name);
}

std::string metadata_of(std::string_view key, std::string_view value) {
  std::string metadata;
  const auto add_count = [&](std::int32_t count) {
    metadata.append(reinterpret_cast<const char*>(&count), sizeof(count));
  };
  add_count(1);
  for (const std::string_view text : {key, value}) {
    add_count(static_cast<std::int32_t>(text.size()));
    metadata += text;
  }
  return metadata;
}

Field uuid_field() {
  Field field = field_of_format("w:16");
  read_metadata(metadata_of(kExtensionKey, kUuidName).data(), field);
  return field;
}

Type leaf_type(const Field& field, const std::string& place) {
  if (field.layout == Layout::unsupported) {
    if (field.metadata.find(kPeriodName) != std::string::npos)
      return Type::unsupported(place + ": pandas' periods are not supported; convert them with to_timestamp");
    return Type::unsupported(fmt::format(
        "{}: Arrow's {} is not supported{}", place, describe(field),
        field.format.starts_with("d:") ? "; a decimal has up to 38 digits, and a scale from 0 to as many"
                                       : ""));
  }
  if (field.layout == Layout::null) return boolean;
  if (const std::optional<DecimalFormat> decimal = parse_decimal_format(field.format))
    return Type::decimal(decimal->digits, decimal->scale);
  if (const std::optional<Type> time = temporal_type(field.format)) return *time;
  if (field.format == "e") return Type::f16();
  if (field.layout == Layout::fixed && field.format == "w:16") return Type::uuid();
  if (field.layout <= Layout::fixed) return field.kind;
  return field.is_text ? Type::string() : Type::vector(u8);
}

}  // namespace spotweld::arrow
