#include "bindings/substrait/typed.h"

#include <algorithm>

#include <spotweld/promotion.h>

#include "ir/ops/numbers/decimals.h"
#include "ir/ops/scalar/conversion.h"

namespace spotweld::substrait {
namespace {

// The fewest digits with which the decimal `to` holds every value of `from`, once that is rounded.
Type with_fewest_digits(const Type& to, const Type& from) {
  if (!to.is(LogicalKind::decimal) || !ir::ops::is_exact(from)) return to;
  const LogicalType given = ir::ops::common_exact_type(from, Type::decimal(1, 0)).logical();
  const int scale = to.logical().scale;
  const int digits = given.precision - given.scale + scale + (scale < given.scale ? 1 : 0);
  return Type::decimal(std::min(digits, to.logical().precision), scale);
}

}  // namespace

bool is_zoned(const Type& type) { return type.is(LogicalKind::timestamp) && !type.logical().zone.empty(); }

Type in_zone_of(const Type& given, const Type& type) {
  const Type& own = given.non_null();
  if (!ir::holds(type, LogicalKind::timestamp)) return type;
  if (type.is_nullable()) return Type::nullable(in_zone_of(own, type.non_null()));
  if (is_zoned(type) && is_zoned(own)) return Type::timestamp(type.logical().unit, own.logical().zone);
  if (type.is_vector() && own.is_vector())
    return Type::vector(in_zone_of(own.element(), type.element())).with_origin(type.origin());
  if (!type.is_structure() || !own.is_structure() || own.fields().size() != type.fields().size()) return type;
  std::vector<Type> fields;
  for (const Type& field : type.fields()) fields.push_back(in_zone_of(own.fields()[fields.size()], field));
  return Type::structure(std::move(fields), type.field_names());
}

Typed fit(const ir::Expr& value, const Type& declared, ir::ops::OnOverflow on_overflow) {
  const Type type = in_zone_of(value.type(), declared);
  return {convert(value, with_fewest_digits(type, value.type().non_null()), ir::ops::Rounding::allowed,
                  on_overflow),
          type};
}

ir::Expr in_full(const Typed& typed) {
  ir::expect_supported(typed.type);
  return ir::ops::convert(typed.value, typed.type);
}

ir::Exprs in_full(const std::vector<Typed>& all) {
  ir::Exprs values;
  for (const Typed& one : all) values.push_back(in_full(one));
  return values;
}

ir::Exprs values_of(const std::vector<Typed>& all) {
  ir::Exprs values;
  for (const Typed& one : all) values.push_back(one.value);
  return values;
}

ir::Exprs promoted(ir::Exprs values) {
  std::optional<ScalarKind> common;
  for (const ir::Expr& value : values) {
    const Type& type = value.type().non_null();
    if (!type.is_scalar() || type == ScalarKind::boolean) return values;
    common = detail::common_kind({common.value_or(type.scalar()), false}, {type.scalar(), false});
    if (!common) return values;
  }
  for (ir::Expr& value : values) value = ir::ops::convert(value, *common);
  return values;
}

}  // namespace spotweld::substrait
