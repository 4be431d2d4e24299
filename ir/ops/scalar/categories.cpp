#include "ir/ops/scalar/categories.h"

#include <cstdint>
#include <vector>

#include "ir/data/elements.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/notation.h"

namespace spotweld::ir::ops {
namespace {

Expr listed(const Exprs& elements, const Type& element) {
  return elements.empty() ? zero_of(Type::vector(element)) : make(MakeVector{elements});
}

// Vectors of literals, so that a loop makes them once.
Expr value_at(const Type& type, const Expr& position) {
  const Type& values = type.category_values();
  if (!values.is_string()) {
    Exprs elements;
    for (const Value& value : elements_of(categories_of(type))) elements.push_back(literals(value, values));
    return lookup(listed(elements, values), position);
  }
  Exprs bytes;
  Exprs spans;
  for (const std::string& category : type.logical().categories) {
    spans.push_back(integer(std::ssize(bytes) << 32U | std::ssize(category)));
    for (const char byte : category) bytes.push_back(literal(static_cast<std::uint8_t>(byte)));
  }
  return let("span", lookup(listed(spans, ScalarKind::i64), position), [&](const Expr& span) {
    return as(Type::string(), slice(listed(bytes, ScalarKind::u8), span >> 32, span & 0xFFFF'FFFF));
  });
}

}  // namespace

Type category_type(std::vector<std::string> categories, const Type& values) {
  if (is_single(values)) {
    for (std::string& category : categories) category = format_value(parse_value(category, values), values);
  }
  return Type::category(std::move(categories), values);
}

Vector categories_of(const Type& type) {
  std::vector<Value> values;
  for (const std::string& category : type.logical().categories)
    values.push_back(parse_value(category, type.category_values()));
  return make_vector(type.category_values(), values);
}

Expr category_value(const Expr& category) {
  return value_at(category.type(), cast(ScalarKind::i64, as_stored(category)));
}

Expr category_position(const Expr& value, const Type& type) {
  const Expr all = map(range(integer(std::ssize(type.logical().categories))),
                       [&](const Expr& i) { return value_at(type, i); });
  return find(key_set(all), value);
}

}  // namespace spotweld::ir::ops
