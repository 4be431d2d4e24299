// Between SQL's types and those that a program names.

#include "ir/ops/scalar/conversion.h"

#include <algorithm>

#include <fmt/format.h>

#include "bindings/duckdb/definition.h"
#include "bindings/duckdb/storage.h"
#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/categories.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/reading.h"

namespace spotweld::duckdb {
namespace {

using namespace ir;

bool is_number(const Type& type) { return type.is_scalar() && type != ScalarKind::boolean; }

bool is_whole(const Type& type) {
  return type.is(LogicalKind::i128) || (type.is_scalar() && is_integer(type.scalar()));
}

bool has_fraction(const Type& type) {
  if (type.is_scalar()) return is_float(type.scalar());
  return type.is(LogicalKind::f16) || (type.is(LogicalKind::decimal) && type.logical().scale > 0);
}

bool converts(const Type& from, const Type& to) {
  return (is_number(from) && is_number(to)) || ops::common_logical_type(from, to);
}

// The value of `type` that equals `value`. If `type` is a float, it is the nearest.
Expr equal_value(const std::string& place, const Expr& value, const Type& type) {
  const Type& from = value.type();
  if (from == type) return value;
  if (has_fraction(from) && is_whole(type)) {
    type_error(place, fmt::format("a {} would lose its fraction as {}\n  hint: cast it first",
                                  from.is(LogicalKind::decimal) ? "DECIMAL" : "float", type.to_string()));
  }
  if (from.is_scalar() && type.is_scalar()) {
    return is_float(type.scalar()) ? cast(type.scalar(), value)
                                   : ops::checked_cast(type.scalar(), value, ops::OnOverflow::fail);
  }
  const Failure lost{ErrorCode::overflow, place,
                     fmt::format("a value of {} has no equal in {}", from.to_string(), type.to_string())};
  return let("equal", ops::convert(value, type, ops::Rounding::refused, ops::OnOverflow::null),
             [&](const Expr& equal) { return require(ops::is_valid(equal), ops::payload(equal), lost); });
}

// The child that stands for a field of `wanted`.
const SqlType& child_for(const SqlType& given, const Type& wanted, std::size_t field,
                         const std::string& place) {
  const std::vector<std::string>& names = wanted.field_names();
  return given.children[names.empty() ? field : arrow::child_named(given.field, names[field], place)];
}

bool is_bytes_of_text(const Type& from, const Type& to) {
  return from.is_string() && to == Type::vector(ScalarKind::u8);
}

[[noreturn]] void refuse_argument(const SqlType& given, const Type& wanted, const std::string& place) {
  std::string hint;
  if (given.meaning) hint = "\n  hint: cast it, or read it as " + given.meaning->to_string();
  if (given.meaning && is_temporal(*given.meaning) && is_number(wanted))
    hint += "; storage then gives the stored integer";
  type_error(place, fmt::format("{} cannot be read as {}{}", sql_name(given.id), wanted.to_string(), hint));
}

// `wanted`, with what DuckDB stores in place of each single value.
Type type_to_read(const SqlType& given, const Type& wanted, const std::string& place) {
  if (wanted.is_nullable()) return Type::nullable(type_to_read(given, wanted.non_null(), place));
  if (given.id == DUCKDB_TYPE_SQLNULL) return given.field.kind;
  if (given.meaning) {
    expect_supported(*given.meaning);
    if (!converts(*given.meaning, wanted) && !is_bytes_of_text(*given.meaning, wanted))
      refuse_argument(given, wanted, place);
    return arrow::leaf_type(given.field, place);
  }
  if (given.id != DUCKDB_TYPE_STRUCT && wanted.is_vector())
    return Type::vector(type_to_read(given.children[0], wanted.element(), place));
  if (given.id != DUCKDB_TYPE_STRUCT || !wanted.is_structure() ||
      (wanted.field_names().empty() && wanted.fields().size() != given.children.size()))
    refuse_argument(given, wanted, place);
  std::vector<Type> fields;
  for (const Type& field : wanted.fields())
    fields.push_back(type_to_read(child_for(given, wanted, fields.size(), place), field, place));
  return Type::structure(std::move(fields), wanted.field_names());
}

// Whether what is stored is the value itself, at every depth.
bool is_plain(const SqlType& given) {
  return given.id != DUCKDB_TYPE_SQLNULL && given.id != DUCKDB_TYPE_ENUM &&
         !(given.meaning && given.meaning->is_logical()) && std::ranges::all_of(given.children, is_plain);
}

// Its category, if the program has the same ones, and otherwise its text.
Expr from_enum(const Expr& position, const SqlType& given, const Type& wanted) {
  const Type own = Type::category(given.categories);
  if (wanted == own) return as(own, cast(ScalarKind::i32, position));
  // As an input, so that the kernel's size does not grow with the ENUM's.
  return lookup(input(ir::Value(ops::categories_of(own)), Type::vector(Type::string())),
                cast(ScalarKind::i64, position));
}

// `stored` has the type that `type_to_read` gave.
Expr argument(const std::string& place, const Expr& stored, const SqlType& given, const Type& wanted) {
  if (stored.type() == wanted && is_plain(given)) return stored;
  if (given.id == DUCKDB_TYPE_SQLNULL) return ops::zero_of(wanted);
  if (wanted.is_nullable()) {
    return ops::propagate_nulls(
        {stored}, [&](const Exprs& one) { return argument(place, one[0], given, wanted.non_null()); });
  }
  return let("stored", stored, [&](const Expr& atom) {
    if (given.meaning) {
      const Expr value = given.id == DUCKDB_TYPE_ENUM ? from_enum(atom, given, wanted)
                         : is_plain(given)            ? atom
                                                      : from_carrier(place, atom, *given.meaning);
      return is_bytes_of_text(value.type(), wanted) ? as_stored(value) : equal_value(place, value, wanted);
    }
    if (wanted.is_vector())
      return ops::map(atom,
                      [&](const Expr& x) { return argument(place, x, given.children[0], wanted.element()); });
    Exprs fields;
    for (const Type& one : wanted.fields()) {
      const std::size_t i = fields.size();
      fields.push_back(argument(place, field(atom, i), child_for(given, wanted, i, place), one));
    }
    return as(wanted, tuple(std::move(fields)));
  });
}

}  // namespace

Expr stored_result(const std::string& function, const Expr& value, const Type& type) {
  const Type& from = value.type();
  if (from == type && !holds(type, Type::Kind::logical)) return value;
  if (type.is_nullable()) {
    return ops::to_nullable(ops::propagate_nulls(
        {value}, [&](const Exprs& one) { return stored_result(function, one[0], type.non_null()); }));
  }
  if (from.is_vector() && type.is_vector())
    return ops::map(value, [&](const Expr& x) { return stored_result(function, x, type.element()); });
  if (from.is_structure() && type.is_structure() && from.fields().size() == type.fields().size()) {
    return let("structure", value, [&](const Expr& whole) {
      Exprs fields;
      for (const Type& one : type.fields())
        fields.push_back(stored_result(function, field(whole, fields.size()), one));
      return tuple(std::move(fields));
    });
  }
  if (!converts(from, type)) {
    type_error(function, fmt::format("the program gives {}, but this function gives {}", from.to_string(),
                                     type.to_string()));
  }
  return let("result", equal_value(function, value, type),
             [&](const Expr& equal) { return type.is_logical() ? to_carrier(function, equal) : equal; });
}

void Call::add_argument(idx_t position, duckdb_logical_type type) {
  const std::string name = fmt::format("argument {}", position + 1);
  types.emplace_back(type, name, fmt::format("{}, {}", function, name));
  positions.push_back(position);
}

Expr Call::column(const Type& element) {
  const SqlType& given = types[parameters.size()];
  const std::string place = fmt::format("{}, {}", function, given.field.name);
  const Expr& read =
      parameters.emplace_back(variable(given.field.name, Type::vector(type_to_read(given, element, place))));
  if (read.type().element() == element && is_plain(given)) return read;
  return ops::map(read, [&](const Expr& x) { return argument(place, x, given, element); });
}

}  // namespace spotweld::duckdb
