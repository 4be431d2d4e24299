#include "runtime/io/arrow/origin.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/core/type.h"
#include "ir/data/value.h"
#include "runtime/io/arrow/abi.h"

namespace spotweld::arrow {
namespace {

constexpr std::string_view kPrefix = "arrow ";

// An origin is a list of texts, each after its length and a colon.
void append(std::string& origin, std::string_view text) { origin += fmt::format("{}:{}", text.size(), text); }

std::optional<std::string> take(std::string_view& origin) {
  std::size_t size = 0;
  const auto [end, fault] = std::from_chars(origin.data(), origin.data() + origin.size(), size);
  const auto start = static_cast<std::size_t>(end - origin.data()) + 1;
  if (fault != std::errc() || start > origin.size() || size > origin.size() - start) return std::nullopt;
  const std::string text(origin.substr(start, size));
  origin.remove_prefix(start + size);
  return text;
}

// Metadata is taken on trust from a schema, but an origin may have been written by anyone.
bool is_sound(std::string_view metadata) {
  const auto take_count = [&]() -> std::int64_t {
    std::int32_t count = -1;
    if (metadata.size() < sizeof(count)) return count;
    std::memcpy(&count, metadata.data(), sizeof(count));
    metadata.remove_prefix(sizeof(count));
    return count;
  };
  const std::int64_t pairs = metadata.empty() ? 0 : take_count();
  for (std::int64_t i = 0; i < 2 * pairs; ++i) {
    const std::int64_t size = take_count();
    if (size < 0 || size > std::ssize(metadata)) return false;
    metadata.remove_prefix(size);
  }
  return pairs >= 0;
}

// A struct's names are in its type, unless they are empty or repeated.
std::string outline(const Field& field, const Type& type) {
  std::string origin;
  append(origin, field.format);
  append(origin, std::string(1, static_cast<char>('0' + field.flags)) +
                     (field.layout == Layout::dictionary ? "d" : ""));
  append(origin, field.metadata);
  if (field.layout == Layout::dictionary) return origin + outline(field.children[0], type);
  const bool has_names = type.is_structure() && !type.field_names().empty();
  for (const Field& child : field.children)
    append(origin, (child.is_nullable ? "?" : "!") + (has_names ? "" : child.name));
  return origin;
}

std::string temporal_format(const Type& type) {
  const LogicalType& logical = type.logical();
  if (type.is(LogicalKind::interval)) return "tin";
  if (logical.unit == TimeUnit::day && logical.zone.empty() && !type.is(LogicalKind::duration)) return "tdD";
  const char unit = kUnitLetters[static_cast<int>(std::max(logical.unit, TimeUnit::second)) -
                                 static_cast<int>(TimeUnit::second)];
  if (type.is(LogicalKind::timestamp)) return fmt::format("ts{}:{}", unit, logical.zone);
  return fmt::format("t{}{}", type.is(LogicalKind::time) ? 't' : 'D', unit);
}

std::string plain_format(const Type& type, Audience audience) {
  const bool is_wide = audience == Audience::batches;
  if (type.is_scalar()) return format_of(type.scalar());
  if (type.is_string()) return is_wide ? "U" : "u";
  if (type.is_vector()) return is_wide ? "+L" : "+l";
  if (!type.is_logical()) return "+s";
  if (ir::is_temporal(type)) return temporal_format(type);
  if (type.is(LogicalKind::decimal))
    return fmt::format("d:{},{}", type.logical().precision, type.logical().scale);
  return type.is(LogicalKind::f16) ? "e" : "d:38,0";
}

// Polars ignores Arrow's flag, and keeps the order of categories only if it finds them here.
std::string polars_enum(const std::vector<std::string>& categories) {
  std::string listed;
  for (const std::string& category : categories) listed += fmt::format("{};{}", category.size(), category);
  return metadata_of("_PL_ENUM_VALUES2", listed);
}

// `type` is not nullable.
Field plain_field(const Type& type, Audience audience) {
  if (type.is(LogicalKind::uuid)) return uuid_field();
  if (type.is(LogicalKind::category)) {
    Field field = field_of_format("i");
    field.layout = Layout::dictionary;
    field.flags = ARROW_FLAG_DICTIONARY_ORDERED;
    field.children = {natural_field(type.category_values(), audience)};
    if (type.category_values().is_string()) field.metadata = polars_enum(type.logical().categories);
    return field;
  }
  Field field = field_of_format(plain_format(type, audience));
  if (field.layout < Layout::list) return field;
  for (const Type& child : ir::child_types(type)) {
    const std::size_t i = field.children.size();
    const bool has_name = type.is_structure() && !type.field_names().empty();
    field.children.push_back(natural_field(child, audience,
                                           type.is_vector() ? "item"
                                           : has_name       ? type.field_names()[i]
                                                            : std::to_string(i)));
  }
  return field;
}

bool suits(const Field& field, const Type& type) {
  if (field.layout == Layout::structure) return type.is_structure();
  if (field.format == "+m")
    return type.is_vector() && type.element().is_structure() && type.element().fields().size() == 2;
  return field.layout >= Layout::list ? type.is_vector()
                                      : field.layout != Layout::unsupported && leaf_type(field, "") == type;
}

// Gives nothing unless `origin` outlines a field for such values.
std::optional<Field> outlined(std::string_view origin, const Type& type, Audience audience) {
  const std::optional<std::string> format = take(origin);
  const std::optional<std::string> flags = take(origin);
  const std::optional<std::string> metadata = take(origin);
  if (!format || !flags || flags->empty() || !metadata || !is_sound(*metadata)) return std::nullopt;
  Field field = type.is(LogicalKind::uuid) && *format == "w:16" ? uuid_field() : field_of_format(*format);
  field.flags = ((*flags)[0] - '0') & (ARROW_FLAG_DICTIONARY_ORDERED | ARROW_FLAG_MAP_KEYS_SORTED);
  field.metadata = *metadata;
  if (flags->ends_with('d')) {
    if (format->size() != 1 || std::string_view("cCsSiIlL").find(*format) == std::string_view::npos)
      return std::nullopt;
    std::optional<Field> values =
        outlined(origin, type.is(LogicalKind::category) ? type.category_values() : type, audience);
    if (!values) return std::nullopt;
    values->is_nullable = true;
    field.layout = Layout::dictionary;
    field.children = {*values};
    return field;
  }
  if (!suits(field, type)) return std::nullopt;
  if (field.layout < Layout::list) return field;
  field.children = plain_field(type, audience).children;
  for (std::size_t i = 0; const Type& child : ir::child_types(type)) {
    const std::optional<std::string> entry = take(origin);
    if (!entry || entry->empty()) return std::nullopt;
    field.children[i].is_nullable = entry->starts_with('?') || child.is_nullable();
    if (!type.is_structure() || type.field_names().empty()) field.children[i].name = entry->substr(1);
    ++i;
  }
  return field;
}

}  // namespace

Type with_origin_in(const Type& type, const Field& field) {
  const Type bare = type.with_origin({});
  const std::string origin = outline(field, bare);
  const bool is_supported = !ir::holds(type, LogicalKind::unsupported);
  return is_supported && origin != outline(plain_field(bare, Audience::values), bare)
             ? type.with_origin(std::string(kPrefix) + origin)
             : bare;
}

Type entry_list(const Type& dictionary) {
  return Type::vector(Type::structure({dictionary.key(), dictionary.value()}, {"key", "value"}));
}

Field natural_field(const Type& type, Audience audience, const std::string& name) {
  ir::expect_supported(type);
  const Type payload = type.non_null().is_dictionary() ? entry_list(type.non_null()) : type.non_null();
  std::optional<Field> field;
  if (payload.origin().starts_with(kPrefix))
    field = outlined(std::string_view(payload.origin()).substr(kPrefix.size()), payload, audience);
  if (!field || (field->layout == Layout::null && !type.is_nullable()))
    field = plain_field(payload, audience);
  field->name = name;
  field->is_nullable = audience == Audience::values || type.is_nullable();
  return *field;
}

}  // namespace spotweld::arrow
