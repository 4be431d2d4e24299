// Between SQL's types and those that a program names.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "bindings/cpp/arrow/reading.h"
#include "bindings/duckdb/definition.h"
#include "ir/ops/checked.h"
#include "ir/ops/nulls.h"
#include "ir/ops/sequences.h"

namespace spotweld::duckdb {
namespace {

using namespace ir;
using arrow::Layout;

bool is_number(const Type& type) { return type.is_scalar() && type != ScalarKind::boolean; }

// The child that stands for a field of `wanted`.
const SqlType& child_for(const SqlType& given, const Type& wanted, std::size_t field,
                         const std::string& place) {
  const std::vector<std::string>& names = wanted.field_names();
  return given.children[names.empty() ? field : arrow::child_named(given.field, names[field], place)];
}

// `wanted`, with the numbers that are given in place of its own. What does not fit is left for the reader to
// refuse.
Type type_to_read(const SqlType& given, const Type& wanted, const std::string& place) {
  if (wanted.is_nullable()) return Type::nullable(type_to_read(given, wanted.non_null(), place));
  const Layout layout = given.field.layout;
  if (given.id == DUCKDB_TYPE_SQLNULL || (layout == Layout::fixed && is_number(wanted)))
    return given.field.kind;
  if (layout != Layout::structure && !given.children.empty() && wanted.is_vector())
    return Type::vector(type_to_read(given.children[0], wanted.element(), place));
  if (layout != Layout::structure || !wanted.is_structure()) return wanted;
  if (wanted.field_names().empty() && wanted.fields().size() != given.children.size()) return wanted;
  std::vector<Type> fields;
  for (const Type& field : wanted.fields())
    fields.push_back(type_to_read(child_for(given, wanted, fields.size(), place), field, place));
  return Type::structure(std::move(fields), wanted.field_names());
}

Expr converted_number(const std::string& place, const Expr& value, ScalarKind kind, int scale) {
  if (!is_float(kind) && (scale > 0 || is_float(value.type().scalar()))) {
    type_error(place, fmt::format("a {} would lose its fraction as {}\n  hint: cast it first",
                                  scale > 0 ? "DECIMAL" : "float", name_of(kind)));
  }
  if (scale > 0) return cast(kind, cast(ScalarKind::f64, value) / literal(std::pow(10.0, scale)));
  return is_float(kind) || value.type() == kind ? cast(kind, value)
                                                : ops::checked_cast(kind, value, ops::OnOverflow::fail);
}

bool needs_converting(const SqlType& given) {
  return given.scale > 0 || given.id == DUCKDB_TYPE_SQLNULL ||
         std::ranges::any_of(given.children, needs_converting);
}

// `given` is null for a result.
Expr convert(const std::string& place, const Expr& value, const Type& wanted, const SqlType* given) {
  const Type& type = value.type();
  if (type == wanted && (given == nullptr || !needs_converting(*given))) return value;
  if (given != nullptr && given->id == DUCKDB_TYPE_SQLNULL) return ops::zero_of(wanted);
  if (wanted.is_nullable()) {
    const auto convert_payload = [&](const Exprs& one) {
      return convert(place, one[0], wanted.non_null(), given);
    };
    return ops::to_nullable(ops::propagate_nulls({value}, convert_payload));
  }
  if (is_number(type) && is_number(wanted))
    return converted_number(place, value, wanted.scalar(), given == nullptr ? 0 : given->scale);
  if (type.is_vector() && wanted.is_vector()) {
    return ops::map(value, [&](const Expr& x) {
      return convert(place, x, wanted.element(), given == nullptr ? nullptr : given->children.data());
    });
  }
  if (!type.is_structure() || !wanted.is_structure() || type.fields().size() != wanted.fields().size()) {
    type_error(place, fmt::format("the program gives {}, but this function gives {}", type.to_string(),
                                  wanted.to_string()));
  }
  return let("structure", value, [&](const Expr& whole) {
    Exprs fields;
    for (const Type& one : wanted.fields()) {
      const std::size_t i = fields.size();
      fields.push_back(convert(place, field(whole, i), one,
                               given == nullptr ? nullptr : &child_for(*given, wanted, i, place)));
    }
    return as(wanted, tuple(std::move(fields)));
  });
}

}  // namespace

Expr converted(const std::string& function, const Expr& value, const Type& type) {
  return convert(function, value, type, nullptr);
}

Expr Call::column(const Type& element) {
  const SqlType& given = types[parameters.size()];
  const std::string place = fmt::format("{}, {}", function, given.field.name);
  const Expr& read =
      parameters.emplace_back(variable(given.field.name, Type::vector(type_to_read(given, element, place))));
  arrow::Reader().add_column(given.field, read.type().element());
  if (read.type().element() == element && !needs_converting(given)) return read;
  return ops::map(read, [&](const Expr& x) { return convert(place, x, element, &given); });
}

}  // namespace spotweld::duckdb
