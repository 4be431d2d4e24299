#include <array>

#include <fmt/format.h>

#include <spotweld/value.h>

#include "bindings/cpp/access.h"
#include "ir/elements.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;

namespace {

const ir::Vector& vector_of(const Value& value) {
  static_cast<void>(value.type().element());  // Throws for any other type.
  return unwrap(value).vector();
}

const ir::Chunk& only_chunk(const Value& value) {
  const std::vector<ir::Chunk>& chunks = vector_of(value).chunks();
  if (chunks.size() > 1)
    throw Error(ErrorCode::invalid_value, "value", "this vector is in chunks; evaluate it to join them");
  return chunks[0];
}

void expect_type(std::string_view operation, const Value& value, const Type& type) {
  if (value.type() != type)
    ir::type_error(operation,
                   fmt::format("expected {}, but got {}", type.to_string(), value.type().to_string()));
}

}  // namespace

Value::Value(Type type, std::shared_ptr<const void> data) : type_(std::move(type)), data_(std::move(data)) {}
Value::Value(ScalarKind kind, const void* scalar) : Value(wrap(ir::Scalar::load(kind, scalar), kind)) {}

Value Value::view(ScalarKind kind, const void* data, std::int64_t length, std::int64_t stride,
                  std::shared_ptr<const void> owner) {
  if (length < 0 || (length > 0 && data == nullptr)) {
    throw Error(ErrorCode::invalid_value, "view",
                fmt::format("cannot read {} elements at address {}", length, data));
  }
  // One element has no stride to speak of, so it needs no kernel of its own.
  const ir::Column column{kind, static_cast<const std::byte*>(data), length == 1 ? size_of(kind) : stride,
                          std::move(owner)};
  return wrap(ir::Vector(length == 0 ? ir::Chunk::empty(kind) : ir::Chunk::of(column, length)),
              Type::vector(kind));
}

Value Value::zip(const std::vector<Value>& columns) {
  if (columns.empty()) ir::type_error("zip", "takes one vector at least");
  std::vector<ir::Vector> vectors;
  std::vector<Type> fields;
  for (const Value& column : columns) {
    vectors.push_back(vector_of(column));
    fields.push_back(column.type().element());
    const std::array lengths = {ir::Scalar::of(columns[0].size()), ir::Scalar::of(column.size())};
    if (lengths[0] != lengths[1]) raise(ir::failures::zip(), lengths, std::nullopt);
  }
  return wrap(ir::zip(vectors), Type::vector(Type::structure(std::move(fields))));
}

Value Value::chain(const Type& element, const std::vector<Value>& vectors) {
  const Type type = Type::vector(element);
  std::vector<ir::Vector> parts = {ir::Vector(ir::Chunk::empty(element))};
  for (const Value& vector : vectors) {
    expect_type("chain", vector, type);
    parts.push_back(vector_of(vector));
  }
  return wrap(ir::chain(parts), type);
}

Value Value::vector(const Type& element, const std::vector<Value>& elements) {
  const Type type = Type::vector(element);
  std::vector<ir::Value> values;
  for (const Value& value : elements) {
    expect_type("vector", value, element);
    values.push_back(unwrap(value));
  }
  return wrap(ir::make_vector(element, values), type);
}

Value Value::structure(const std::vector<Value>& fields) {
  ir::Value::Fields values;
  std::vector<Type> types;
  for (const Value& field : fields) {
    values.push_back(unwrap(field));
    types.push_back(field.type());
  }
  return wrap(std::move(values), Type::structure(std::move(types)));
}

std::int64_t Value::size() const {
  if (type_.is_structure()) return std::ssize(type_.fields());
  return type_.is_dictionary() ? entries().size() : vector_of(*this).length();
}

Value Value::operator[](std::int64_t index) const {
  if (index < 0 || index >= size()) {
    throw Error(ErrorCode::out_of_range, "value",
                fmt::format("index {} is outside a {} of size {}", index, type_.to_string(), size()));
  }
  if (type_.is_structure()) return wrap(unwrap(*this).fields()[index], type_.fields()[index]);
  return type_.is_dictionary() ? entries()[index] : wrap(vector_of(*this).at(index), type_.element());
}

Value Value::entries() const {
  const Type type = Type::vector(Type::structure({type_.key(), type_.value()}));
  return wrap(unwrap(*this).fields()[ir::kEntries], type);
}

Value Value::column(std::size_t field) const {
  const std::vector<Type>& fields = type_.element().fields();
  if (field >= fields.size())
    ir::type_error("value", fmt::format("{} has no column {}", type_.to_string(), field));
  return wrap(field_of(vector_of(*this), field), Type::vector(fields[field]));
}

Value Value::offsets() const {
  static_cast<void>(elements());  // Throws for any other type.
  const ir::Chunk& chunk = only_chunk(*this);
  return wrap(ir::Vector(ir::Chunk::of(chunk.column, chunk.length + 1)), Type::vector(chunk.column.kind));
}

Value Value::elements() const {
  const Type type = Type::vector(type_.element().element());
  return wrap(ir::Vector(only_chunk(*this).children[0]), type);
}

const void* Value::data() const {
  if (type_.is_scalar()) return &unwrap(*this).scalar().bits;
  static_cast<void>(type_.element().scalar());  // Throws for any other type.
  const ir::Column& column = only_chunk(*this).column;
  if (!column.is_packed())
    throw Error(ErrorCode::invalid_value, "value", "this vector is strided; evaluate it to pack it");
  return column.data;
}

void Value::refuse_cast() const {
  ir::type_error("value", "a " + type_.to_string() + " cannot be read as this C++ type");
}

}  // namespace spotweld
