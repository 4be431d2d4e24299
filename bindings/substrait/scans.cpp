// Substrait's ReadRel.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bindings/substrait/expressions.h"
#include "bindings/substrait/literals.h"
#include "bindings/substrait/relations.h"
#include "bindings/substrait/tables.h"
#include "ir/ops/scalar/coercion.h"

namespace spotweld::substrait {
namespace {

// By all its names with dots between them, or else by the last.
Rows read_named_table(const Encoded& encoded, const NamedTypes& schema, const Reading& reading) {
  enum : Tag { kNames = 1 };
  const Message table(encoded, "NamedTable", {kNames, kAdvanced});
  table.expect_no_enhancement(kAdvanced);
  const std::vector<std::string_view> names = table.texts(kNames);
  if (names.empty()) table.reject("the table has no name");
  const std::string whole = fmt::to_string(fmt::join(names, "."));
  const auto& tables = reading.tables;
  auto found = tables.find(whole);
  if (found == tables.end()) found = tables.find(std::string(names.back()));
  const auto is_alike = [&](const auto& one) { return is_same_word(one.first, names.back()); };
  if (found == tables.end() && std::ranges::count_if(tables, is_alike) == 1)
    found = std::ranges::find_if(tables, is_alike);
  if (found == tables.end())
    table.fail(ErrorCode::missing_key, fmt::format("the table '{}' is not given", whole));

  const std::string name = fmt::format("the table '{}'", found->first);
  expect_table(found->second, name);
  const ir::ops::Relation scan = ir::ops::Relation::scan(found->second);
  return projected(scan, bind_columns(schema, found->second.type().element(), scan.columns(), name));
}

// Rows of expressions, some of which are not literals.
ir::Expr computed_rows(const std::vector<std::vector<Encoded>>& rows, const NamedTypes& schema,
                       Reading& reading) {
  Scope scope{reading};
  ir::Exprs structs;
  for (const std::vector<Encoded>& row : rows) {
    ir::Exprs fields;
    for (const Typed& field : read_expressions(row, scope))
      fields.push_back(in_full({field.value, schema.types[fields.size()].non_null()}));
    structs.push_back(ir::tuple(fields));
  }
  return make(ir::MakeVector{ir::ops::unify(structs)});
}

// Earlier versions have rows of Literals, and later ones of Expressions.
Rows read_virtual_table(const Encoded& encoded, const NamedTypes& schema, Reading& reading) {
  enum : Tag { kLiterals = 1, kExpressions };
  const Message table(encoded, "VirtualTable", {kLiterals, kExpressions});
  const bool has_expressions = table.has(kExpressions);
  std::vector<std::vector<Encoded>> rows;
  for (const Encoded& row : table.messages(has_expressions ? kExpressions : kLiterals)) {
    rows.push_back(Message(row, "Struct", {1}).messages(1));
    if (rows.back().size() != schema.types.size())
      row.reject(fmt::format("a row has {} values, for {} columns", rows.back().size(), schema.types.size()));
  }
  std::vector<std::vector<Encoded>> literals = rows;
  bool are_literals = true;
  for (std::vector<Encoded>& row : literals) {
    for (Encoded& value : row) {
      const std::optional<Encoded> literal = has_expressions ? literal_in(value) : value;
      are_literals = are_literals && literal;
      value = literal.value_or(value);
    }
  }
  const ir::ops::Relation scan = ir::ops::Relation::scan(
      are_literals ? read_literal_rows(table, literals, schema.types, reading.declarations)
                   : computed_rows(rows, schema, reading));
  std::vector<Typed> columns;
  for (const Type& type : schema.types)
    columns.push_back(fit(scan.columns()[columns.size()], type.non_null()));
  return projected(scan, columns);
}

std::vector<std::int32_t> read_mask(const Encoded& encoded) {
  enum : Tag { kSelect = 1, kKeepsStruct };
  enum : Tag { kField = 1, kChild };
  const Message mask(encoded, "MaskExpression", {kSelect, kKeepsStruct});
  std::vector<std::int32_t> positions;
  for (const Encoded& item : Message(mask.message(kSelect), "StructSelect", {1}).messages(1))
    positions.push_back(
        Message(item, "StructItem", {kField}, {{kChild, "a projection within a column"}}).int32(kField));
  return positions;
}

}  // namespace

// A best-effort filter may be left out, since the plan must not count on it.
Rows read_scan(const Encoded& encoded, Reading& reading) {
  enum : Tag {
    kSchema = 2,
    kFilter,
    kProjection,
    kVirtualTable,
    kFiles,
    kNamedTable,
    kExtensionTable,
    kIceberg,
    kBestEffortFilter = 11
  };
  const Message scan(
      encoded, "ReadRel",
      {kCommon, kSchema, kFilter, kProjection, kVirtualTable, kNamedTable, kAdvanced, kBestEffortFilter},
      {{kFiles, "reading local files"},
       {kExtensionTable, "an extension table"},
       {kIceberg, "an Iceberg table"}});
  const NamedTypes schema = read_schema(scan.message(kSchema), reading.declarations);
  const Tag kind = scan.choice({kCommon, kSchema, kFilter, kProjection, kAdvanced, kBestEffortFilter});
  Rows rows = kind == kNamedTable ? read_named_table(scan.message(kind), schema, reading)
                                  : read_virtual_table(scan.message(kind), schema, reading);
  if (scan.has(kFilter)) rows = filtered(rows, scan.message(kFilter), reading);
  if (scan.has(kProjection)) rows = selected(scan, rows, read_mask(scan.message(kProjection)));
  return emitted(rows, scan);
}

}  // namespace spotweld::substrait
