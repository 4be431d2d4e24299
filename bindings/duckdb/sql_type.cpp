#include "bindings/duckdb/sql_type.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <spotweld/error.h>

namespace spotweld::duckdb {
namespace {

struct Counterpart {
  duckdb_type id;
  std::string_view format;
};

// Where several have one format, a result takes the first.
// clang-format off
constexpr auto kCounterparts = std::to_array<Counterpart>({
    {DUCKDB_TYPE_BOOLEAN, "b"},  {DUCKDB_TYPE_FLOAT, "f"},     {DUCKDB_TYPE_DOUBLE, "g"},
    {DUCKDB_TYPE_TINYINT, "c"},  {DUCKDB_TYPE_SMALLINT, "s"},  {DUCKDB_TYPE_INTEGER, "i"},  {DUCKDB_TYPE_BIGINT, "l"},
    {DUCKDB_TYPE_UTINYINT, "C"}, {DUCKDB_TYPE_USMALLINT, "S"}, {DUCKDB_TYPE_UINTEGER, "I"}, {DUCKDB_TYPE_UBIGINT, "L"},
    {DUCKDB_TYPE_VARCHAR, "vu"}, {DUCKDB_TYPE_BLOB, "vz"},     {DUCKDB_TYPE_DATE, "tdD"},   {DUCKDB_TYPE_TIME, "ttu"},
    {DUCKDB_TYPE_TIMESTAMP, "tsu:"},    {DUCKDB_TYPE_TIMESTAMP_TZ, "tsu:"}, {DUCKDB_TYPE_TIMESTAMP_S, "tss:"},
    {DUCKDB_TYPE_TIMESTAMP_MS, "tsm:"}, {DUCKDB_TYPE_TIMESTAMP_NS, "tsn:"}, {DUCKDB_TYPE_SQLNULL, "i"},
    {DUCKDB_TYPE_LIST, "+vL"},   {DUCKDB_TYPE_MAP, "+vL"},     {DUCKDB_TYPE_ARRAY, "+w:"},  {DUCKDB_TYPE_STRUCT, "+s"},
});

constexpr auto kUnsupported = std::to_array<std::pair<duckdb_type, std::string_view>>({
    {DUCKDB_TYPE_HUGEINT, "HUGEINT"}, {DUCKDB_TYPE_UHUGEINT, "UHUGEINT"}, {DUCKDB_TYPE_INTERVAL, "INTERVAL"},
    {DUCKDB_TYPE_ENUM, "ENUM"},       {DUCKDB_TYPE_UUID, "UUID"},         {DUCKDB_TYPE_UNION, "UNION"},
    {DUCKDB_TYPE_BIT, "BIT"},         {DUCKDB_TYPE_TIME_TZ, "TIMETZ"},    {DUCKDB_TYPE_VARINT, "BIGNUM"},
    {DUCKDB_TYPE_DECIMAL, "a DECIMAL of more than 18 digits"},
});
// clang-format on

[[noreturn]] void refuse(duckdb_type id, const std::string& place) {
  const auto* known = std::ranges::find(kUnsupported, id, [](const auto& pair) { return pair.first; });
  throw Error(ErrorCode::unsupported, place,
              fmt::format("{} is not supported\n  hint: cast it to BIGINT, DOUBLE or VARCHAR",
                          known != kUnsupported.end()
                              ? std::string(known->second)
                              : fmt::format("DuckDB's type number {}", static_cast<int>(id))));
}

std::string child_name(duckdb_logical_type type, idx_t child) {
  const std::unique_ptr<char, void (*)(void*)> name(duckdb_struct_type_child_name(type, child), duckdb_free);
  return name.get();
}

}  // namespace

SqlType::SqlType(duckdb_logical_type type, const std::string& name, const std::string& place)
    : id(duckdb_get_type_id(type)) {
  const bool is_decimal = id == DUCKDB_TYPE_DECIMAL;
  const auto* counterpart = std::ranges::find(
      kCounterparts, is_decimal ? duckdb_decimal_internal_type(type) : id, &Counterpart::id);
  if (counterpart == kCounterparts.end()) refuse(id, place);
  if (is_decimal) scale = duckdb_decimal_scale(type);
  field = arrow::field_of_format(
      std::string(counterpart->format) +
      (id == DUCKDB_TYPE_ARRAY ? std::to_string(duckdb_array_type_array_size(type)) : ""));
  field.name = name;

  const auto add = [&](duckdb_logical_type child, const std::string& its_name) {
    const LogicalType owned(child);
    field.children.push_back(children.emplace_back(child, its_name, place).field);
  };
  if (id == DUCKDB_TYPE_LIST || id == DUCKDB_TYPE_MAP) add(duckdb_list_type_child_type(type), "");
  if (id == DUCKDB_TYPE_ARRAY) add(duckdb_array_type_child_type(type), "");
  for (idx_t i = 0; id == DUCKDB_TYPE_STRUCT && i < duckdb_struct_type_child_count(type); ++i) {
    const std::string its_name = child_name(type, i);
    add(duckdb_struct_type_child_type(type, i), its_name);
  }
}

LogicalType sql_type_of(const Type& type) {
  const Type& payload = type.non_null();
  if (payload.is_vector()) return LogicalType(duckdb_create_list_type(sql_type_of(payload.element()).get()));
  if (!payload.is_structure()) {
    const std::string format = payload.is_string() ? "vu" : arrow::format_of(payload.scalar());
    return LogicalType(
        duckdb_create_logical_type(std::ranges::find(kCounterparts, format, &Counterpart::format)->id));
  }
  std::vector<LogicalType> owned;
  std::vector<duckdb_logical_type> fields;
  std::vector<const char*> names;
  for (const Type& field : payload.fields()) fields.push_back(owned.emplace_back(sql_type_of(field)).get());
  for (const std::string& name : payload.field_names()) names.push_back(name.c_str());
  return LogicalType(duckdb_create_struct_type(fields.data(), names.data(), fields.size()));
}

}  // namespace spotweld::duckdb
