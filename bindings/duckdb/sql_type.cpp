#include "bindings/duckdb/sql_type.h"

#include <algorithm>
#include <unordered_set>

#include <fmt/format.h>

#include "bindings/duckdb/storage.h"
#include "ir/core/type.h"

namespace spotweld::duckdb {
namespace {

// These came after the oldest version's header.
constexpr auto kTimeNs = static_cast<duckdb_type>(39);
constexpr auto kTimestampTzNs = static_cast<duckdb_type>(42);

struct KnownType {
  duckdb_type id;
  std::string_view name;
  std::optional<Type> meaning;  ///< Unless it has parameters.
  std::string_view format;      ///< Unless it has a fixed width.
};

// Where several have one meaning, a result takes the first.
const std::vector<KnownType>& known_types() {
  using enum ScalarKind;
  using enum TimeUnit;
  static const std::vector<KnownType> kAll = {
      {DUCKDB_TYPE_BOOLEAN, "BOOLEAN", boolean},
      {DUCKDB_TYPE_TINYINT, "TINYINT", i8},
      {DUCKDB_TYPE_SMALLINT, "SMALLINT", i16},
      {DUCKDB_TYPE_INTEGER, "INTEGER", i32},
      {DUCKDB_TYPE_BIGINT, "BIGINT", i64},
      {DUCKDB_TYPE_HUGEINT, "HUGEINT", Type::i128()},
      {DUCKDB_TYPE_UTINYINT, "UTINYINT", u8},
      {DUCKDB_TYPE_USMALLINT, "USMALLINT", u16},
      {DUCKDB_TYPE_UINTEGER, "UINTEGER", u32},
      {DUCKDB_TYPE_UBIGINT, "UBIGINT", u64},
      {DUCKDB_TYPE_FLOAT, "FLOAT", f32},
      {DUCKDB_TYPE_DOUBLE, "DOUBLE", f64},
      {DUCKDB_TYPE_DECIMAL, "DECIMAL"},
      {DUCKDB_TYPE_DATE, "DATE", Type::date()},
      {DUCKDB_TYPE_TIME, "TIME", Type::time(microsecond)},
      {kTimeNs, "TIME_NS", Type::time(nanosecond)},
      {DUCKDB_TYPE_TIMESTAMP_S, "TIMESTAMP_S", Type::timestamp(second)},
      {DUCKDB_TYPE_TIMESTAMP_MS, "TIMESTAMP_MS", Type::timestamp(millisecond)},
      {DUCKDB_TYPE_TIMESTAMP, "TIMESTAMP", Type::timestamp(microsecond)},
      {DUCKDB_TYPE_TIMESTAMP_NS, "TIMESTAMP_NS", Type::timestamp(nanosecond)},
      {DUCKDB_TYPE_TIMESTAMP_TZ, "TIMESTAMPTZ", Type::timestamp(microsecond, "UTC")},
      {kTimestampTzNs, "TIMESTAMPTZ_NS", Type::timestamp(nanosecond, "UTC")},
      {DUCKDB_TYPE_INTERVAL, "INTERVAL", Type::interval(microsecond)},
      {DUCKDB_TYPE_UUID, "UUID", Type::uuid()},
      {DUCKDB_TYPE_VARCHAR, "VARCHAR", Type::string(), "vu"},
      {DUCKDB_TYPE_ENUM, "ENUM", Type::string()},
      {DUCKDB_TYPE_BLOB, "BLOB", Type::vector(u8), "vz"},
      {DUCKDB_TYPE_SQLNULL, "NULL", {}, "i"},
      {DUCKDB_TYPE_LIST, "LIST", {}, "+vL"},
      {DUCKDB_TYPE_MAP, "MAP", {}, "+vL"},
      {DUCKDB_TYPE_ARRAY, "ARRAY", {}, "+w:"},
      {DUCKDB_TYPE_STRUCT, "STRUCT", {}, "+s"},
      // The rest are not supported.
      {DUCKDB_TYPE_UHUGEINT, "UHUGEINT"},
      {DUCKDB_TYPE_VARINT, "BIGNUM"},
      {DUCKDB_TYPE_TIME_TZ, "TIMETZ"},
      {DUCKDB_TYPE_BIT, "BIT"},
      {DUCKDB_TYPE_UNION, "UNION"},
  };
  return kAll;
}

KnownType known_type(duckdb_type id) {
  const auto found = std::ranges::find(known_types(), id, &KnownType::id);
  return found == known_types().end() ? KnownType{id} : *found;
}

// An Arrow format for the layout of `type`'s vectors. It is empty if the type is unsupported.
std::string format_of(duckdb_logical_type type) {
  const KnownType known = known_type(duckdb_get_type_id(type));
  if (known.id == DUCKDB_TYPE_ARRAY)
    return fmt::format("{}{}", known.format, duckdb_array_type_array_size(type));
  if (!known.format.empty()) return std::string(known.format);
  const KnownType stored = known.id == DUCKDB_TYPE_DECIMAL ? known_type(duckdb_decimal_internal_type(type))
                           : known.id == DUCKDB_TYPE_ENUM  ? known_type(duckdb_enum_internal_type(type))
                                                           : known;
  return stored.meaning ? carrier_format(*stored.meaning) : "";
}

// DuckDB gives an ENUM's values only up to their first zero byte. None was cut if they are distinct and all
// cast back to the ENUM.
bool are_whole(const std::vector<std::string>& categories, duckdb_logical_type type) {
  if (categories.empty()) return true;
  if (std::unordered_set<std::string_view>(categories.begin(), categories.end()).size() != categories.size())
    return false;
  std::vector<SqlValue> owned;
  std::vector<duckdb_value> texts;
  for (const std::string& text : categories)
    texts.push_back(owned.emplace_back(duckdb_create_varchar_length(text.data(), text.size())).get());
  const LogicalType varchar(duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR));
  const SqlValue list(duckdb_create_list_value(varchar.get(), texts.data(), texts.size()));
  // As the element of another list, they are all cast in one step.
  const LogicalType list_of_enums(duckdb_create_list_type(type));
  duckdb_value element = list.get();
  return SqlValue(duckdb_create_list_value(list_of_enums.get(), &element, 1)) != nullptr;
}

}  // namespace

SqlType::SqlType(duckdb_logical_type type, const std::string& name, const std::string& place)
    : id(duckdb_get_type_id(type)), meaning(known_type(id).meaning) {
  const std::string format = format_of(type);
  field = arrow::field_of_format(format.empty() ? "n" : format);
  field.name = name;
  if (format.empty()) {
    meaning = Type::unsupported(fmt::format(
        "{}: {} is not supported\n  hint: cast it to another type, such as VARCHAR", place, sql_name(id)));
  }
  if (id == DUCKDB_TYPE_DECIMAL)
    meaning = Type::decimal(duckdb_decimal_width(type), duckdb_decimal_scale(type));
  categories.resize(id == DUCKDB_TYPE_ENUM ? duckdb_enum_dictionary_size(type) : 0);
  for (idx_t i = 0; i < categories.size(); ++i)
    categories[i] = owned_text(duckdb_enum_dictionary_value(type, i));
  if (!are_whole(categories, type)) {
    meaning = Type::unsupported(fmt::format(
        "{}: DuckDB does not hand over an ENUM whose values have zero bytes\n  hint: cast it to VARCHAR",
        place));
  }

  const auto add = [&](duckdb_logical_type child, const std::string& its_name) {
    const LogicalType owned(child);
    field.children.push_back(children.emplace_back(child, its_name, place).field);
  };
  if (id == DUCKDB_TYPE_LIST || id == DUCKDB_TYPE_MAP) add(duckdb_list_type_child_type(type), "");
  if (id == DUCKDB_TYPE_ARRAY) add(duckdb_array_type_child_type(type), "");
  for (idx_t i = 0; id == DUCKDB_TYPE_STRUCT && i < duckdb_struct_type_child_count(type); ++i) {
    const std::string its_name = owned_text(duckdb_struct_type_child_name(type, i));
    add(duckdb_struct_type_child_type(type, i), its_name);
  }
}

bool SqlType::is_surely(duckdb_logical_type type) const {
  if (duckdb_get_type_id(type) != id || id == DUCKDB_TYPE_ENUM || !meaning) return false;
  return id != DUCKDB_TYPE_DECIMAL || (meaning->logical().precision == duckdb_decimal_width(type) &&
                                       meaning->logical().scale == duckdb_decimal_scale(type));
}

Type SqlType::natural_type() const {
  if (id == DUCKDB_TYPE_SQLNULL) return field.kind;
  if (meaning) {
    ir::expect_supported(*meaning);
    return id == DUCKDB_TYPE_ENUM ? Type::category(categories) : *meaning;
  }
  if (id == DUCKDB_TYPE_MAP) {
    const std::vector<SqlType>& entry = children[0].children;
    return Type::vector(Type::structure({entry[0].natural_type(), Type::nullable(entry[1].natural_type())}));
  }
  if (id != DUCKDB_TYPE_STRUCT) return Type::vector(Type::nullable(children[0].natural_type()));
  std::vector<Type> fields;
  std::vector<std::string> names;
  for (const SqlType& child : children) {
    fields.push_back(Type::nullable(child.natural_type()));
    if (!child.field.name.empty()) names.push_back(child.field.name);
  }
  return Type::structure(std::move(fields), std::move(names));
}

std::string sql_name(duckdb_type id) {
  const std::string_view name = known_type(id).name;
  return name.empty() ? fmt::format("DuckDB's type number {}", static_cast<int>(id)) : std::string(name);
}

LogicalType sql_type_of(const Type& type) {
  const Type& payload = type.non_null();
  if (payload.is_vector()) return LogicalType(duckdb_create_list_type(sql_type_of(payload.element()).get()));
  if (payload.is(LogicalKind::decimal)) {
    return LogicalType(duckdb_create_decimal_type(static_cast<std::uint8_t>(payload.logical().precision),
                                                  static_cast<std::uint8_t>(payload.logical().scale)));
  }
  if (!payload.is_structure()) {
    const auto known = std::ranges::find(known_types(), std::optional(payload), &KnownType::meaning);
    return LogicalType(duckdb_create_logical_type(known->id));
  }
  std::vector<LogicalType> owned;
  std::vector<duckdb_logical_type> fields;
  std::vector<const char*> names;
  for (const Type& field : payload.fields()) fields.push_back(owned.emplace_back(sql_type_of(field)).get());
  for (const std::string& name : payload.field_names()) names.push_back(name.c_str());
  return LogicalType(duckdb_create_struct_type(fields.data(), names.data(), fields.size()));
}

}  // namespace spotweld::duckdb
