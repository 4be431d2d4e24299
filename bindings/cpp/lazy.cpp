#include <spotweld/inputs.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/field_names.h"
#include "bindings/cpp/operands.h"
#include "ir/analysis/constants.h"
#include "ir/analysis/lengths.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/graph/inputs.h"
#include "runtime/io/arrow/stream.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;

namespace {

ir::Expr unlabelled(const ir::Expr& expr) {
  const auto* label = expr.as<ir::As>();
  return label == nullptr ? expr : unlabelled(label->operand);
}

}  // namespace

AnyLazy::AnyLazy(std::shared_ptr<const void> node) : node_(std::move(node)) {}
AnyLazy::AnyLazy(const Value& data) : AnyLazy(wrap(ir::input(unwrap(data), data.type()))) {}

const Type& AnyLazy::type() const { return static_cast<const ir::ExprData*>(node_.get())->type; }

AnyLazy AnyLazy::field(std::size_t index) const {
  // A column of data in memory is data in memory, and the other columns need not be touched.
  const std::optional<Value> data = detail::held_data(*this);
  if (data && type().is_vector() && type().element().is_structure())
    return wrap(ir::as_column(unwrap(AnyLazy(data->column(index))), type().element(), index));
  if (const Type& whole = detail::payload_type(*this);
      whole.is_structure() && index < whole.fields().size()) {
    if (whole.fields()[index].non_null().is_logical()) ir::expect_supported(whole.fields()[index]);
    const auto* columns = unlabelled(unwrap(*this)).as<ir::Zip>();
    if (columns != nullptr && type().element().is_structure() &&
        (detail::known_length(*this) || arrow::are_of_one_stream(columns->vectors)))
      return wrap(ir::with_origins(Type::vector(whole.fields()[index]), columns->vectors[index]));
  }
  return detail::broadcast(*this, [index](const ir::Expr& structure) {
    if (!structure.type().is_nullable()) return ir::field(structure, index);
    return ir::ops::propagate_nulls({structure}, [index](const ir::Exprs& one) { return one[0][index]; });
  });
}

AnyLazy AnyLazy::field(std::string_view name) const {
  return field(detail::field_named(detail::payload_type(*this), name));
}

void AnyLazy::take_names_of(const Type& type) {
  if (type == this->type() || !detail::is_same_but_for_names(type, this->type())) return;
  const std::optional<Value> data = detail::held_data(*this);
  *this = data ? AnyLazy(detail::with_names_of(type, *data)) : wrap(ir::as(type, unwrap(*this)));
}

void AnyLazy::refuse_cast() const {
  ir::type_error("lazy", "a lazy " + type().to_string() + " does not have this C++ type");
}

AnyLazy share(const DenseArray& array) {
  return wrap(runtime::nested_input(ir::Vector(runtime::view_of(array)), array.kind, array.shape));
}

AnyLazy structure(const std::vector<AnyLazy>& fields, std::vector<std::string> names) {
  const ir::Expr unnamed = ir::tuple(unwrap(fields));
  return wrap(ir::as(Type::structure(unnamed.type().fields(), std::move(names)), unnamed));
}

AnyLazy parameter(const std::string& name, const Type& type) {
  if (ir::holds_builder(type)) ir::type_error("parameter", "cannot be the builder " + type.to_string());
  return wrap(ir::variable(name, type));
}

namespace detail {

AnyLazy tuple(const std::vector<AnyLazy>& fields) { return wrap(ir::tuple(unwrap(fields))); }

std::optional<std::int64_t> known_length(const AnyLazy& vector) { return ir::known_length(unwrap(vector)); }

std::optional<Value> held_data(const AnyLazy& lazy) {
  const ir::Value* data = ir::held_value(unwrap(lazy));
  return data != nullptr ? std::optional(wrap(*data, lazy.type())) : std::nullopt;
}

}  // namespace detail
}  // namespace spotweld
