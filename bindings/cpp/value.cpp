#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include <spotweld/value.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/field_names.h"
#include "bindings/cpp/operands.h"
#include "ir/data/elements.h"
#include "ir/data/key_hash.h"
#include "ir/ops/scalar/notation.h"
#include "runtime/pipeline/residence.h"
#include "runtime/system/unicode.h"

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

Value part_of_each(const Value& vector, std::size_t part) {
  const Type& whole = vector.type().element();
  return wrap(field_of(vector_of(vector), part),
              Type::vector(whole.is_structure() ? whole.fields()[part] : ir::child_types(whole)[part]));
}

Value part_of_each_nullable(const Value& vector, ir::NullablePart part) {
  expect_type("value", vector, Type::vector(Type::nullable(vector.type().element())));
  return part_of_each(vector, part);
}

const ir::Column& packed_scalars(const Value& vector) {
  static_cast<void>(vector.type().element().scalar());  // Throws for any other type.
  const ir::Column& column = only_chunk(vector).column;
  if (!column.is_packed())
    throw Error(ErrorCode::invalid_value, "value", "this vector is strided; evaluate it to pack it");
  return column;
}

const std::byte* host_address(const ir::Column& column) {
  if (column.space == nullptr) return column.data;
  throw Error(ErrorCode::invalid_value, "value",
              fmt::format("this data is on GPU {}; to_host() gives a copy that the host can read",
                          column.space->number()));
}

std::string_view as_text(const ir::Chunk& bytes) {
  return {reinterpret_cast<const char*>(host_address(bytes.column)), static_cast<std::size_t>(bytes.length)};
}

void expect_utf8(const ir::Chunk& strings) {
  const std::string_view all = as_text(strings.children[0]);
  for (std::int64_t i = 0; i < strings.length; ++i) {
    const std::string_view text = all.substr(strings.offset(i), strings.offset(i + 1) - strings.offset(i));
    if (const auto byte = io::find_invalid_utf8(text)) {
      throw Error(ErrorCode::invalid_value, "strings",
                  fmt::format("string {} is not UTF-8 at byte {}", i, *byte), i);
    }
  }
}

template <class T>
Value own_scalars(std::vector<T> scalars) {
  const std::int64_t length = std::ssize(scalars);
  const ScalarKind kind = kind_of<T>;
  return wrap(ir::Vector(length == 0 ? ir::Chunk::empty(kind)
                                     : ir::Chunk::of(ir::own_column(kind, std::move(scalars)), length)),
              Type::vector(kind));
}

}  // namespace

Value::Value(Type type, std::shared_ptr<const void> data) : type_(std::move(type)), data_(std::move(data)) {}
Value::Value(ScalarKind kind, const void* scalar) : Value(wrap(ir::Scalar::load(kind, scalar), kind)) {}

Value Value::view(ScalarKind kind, const void* data, std::int64_t length, std::int64_t stride,
                  std::shared_ptr<const void> owner) {
  if (length < 0 || (length > 0 && data == nullptr) || stride == ir::Column::kBitStride) {
    throw Error(ErrorCode::invalid_value, "view",
                fmt::format("cannot read {} elements at address {}", length, data));
  }
  // One element has no stride to speak of, so it needs no kernel of its own.
  const ir::Column column{kind, static_cast<const std::byte*>(data), length == 1 ? size_of(kind) : stride,
                          std::move(owner)};
  return wrap(ir::Vector(length == 0 ? ir::Chunk::empty(kind) : ir::Chunk::of(column, length)),
              Type::vector(kind));
}

Value Value::bitmap(const void* data, std::int64_t offset, std::int64_t length,
                    std::shared_ptr<const void> owner) {
  if (offset < 0)
    throw Error(ErrorCode::invalid_value, "bitmap", fmt::format("the offset {} is negative", offset));
  const Value bytes = view(ScalarKind::boolean, data, length, 1, std::move(owner));
  if (length == 0) return bytes;
  ir::Chunk bits = only_chunk(bytes);
  bits.column.stride = ir::Column::kBitStride;
  return wrap(ir::Vector(bits.slice(offset, length)), bytes.type());
}

Value Value::zip(const std::vector<Value>& columns, std::vector<std::string> names) {
  if (columns.empty()) ir::type_error("zip", "takes one vector at least");
  std::vector<ir::Vector> vectors;
  std::vector<Type> fields;
  for (const Value& column : columns) {
    vectors.push_back(vector_of(column));
    fields.push_back(column.type().element());
    const std::array lengths = {ir::Scalar::of(columns[0].size()), ir::Scalar::of(column.size())};
    if (lengths[0] != lengths[1]) raise(ir::failures::zip(), lengths, std::nullopt);
  }
  return wrap(ir::zip(vectors), Type::vector(Type::structure(std::move(fields), std::move(names))));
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

Value Value::segments(const Value& offsets, const Value& elements) {
  if (offsets.type() != Type::vector(ScalarKind::i32) && offsets.type() != Type::vector(ScalarKind::i64))
    ir::type_error("segments", "the offsets must be vec[i32] or vec[i64], not " + offsets.type().to_string());
  const ir::Chunk& bounds = only_chunk(offsets);
  const ir::Chunk& child = only_chunk(elements);
  if (bounds.length == 0) raise(ir::failures::no_offsets(), {}, std::nullopt);
  const ir::Chunk readable = only_chunk(offsets.to_host());
  for (std::int64_t i = 0, last = 0; i < bounds.length; ++i) {
    const std::int64_t offset = readable.offset(i);
    if (offset < last || offset > child.length) {
      raise(ir::failures::offsets(),
            std::array{ir::Scalar::of(offset), ir::Scalar::of(last), ir::Scalar::of(child.length)}, i);
    }
    last = offset;
  }
  return wrap(ir::Vector(ir::Chunk{ir::Form::vectors, bounds.length - 1, bounds.column, {child}}),
              Type::vector(elements.type()));
}

Value Value::strings(const Value& offsets, const Value& bytes) {
  if (bytes.type() != Type::vector(ScalarKind::i8))
    expect_type("strings", bytes, Type::vector(ScalarKind::u8));
  ir::Chunk chunk = only_chunk(segments(offsets, bytes));
  chunk.children[0].column.kind = ScalarKind::u8;
  if (!chunk.children[0].column.is_packed() && chunk.children[0].length > 1)
    throw Error(ErrorCode::invalid_value, "strings", "the bytes must be packed");
  const Value texts = wrap(ir::Vector(std::move(chunk)), Type::vector(Type::string()));
  expect_utf8(only_chunk(texts.to_host()));
  return texts;
}

Value Value::strings(std::span<const std::string_view> texts) {
  std::vector<std::int64_t> offsets = {0};
  for (const std::string_view text : texts) offsets.push_back(offsets.back() + std::ssize(text));
  std::vector<std::uint8_t> bytes;
  bytes.reserve(offsets.back());
  for (const std::string_view text : texts) bytes.insert(bytes.end(), text.begin(), text.end());
  return strings(own_scalars(std::move(offsets)), own_scalars(std::move(bytes)));
}

Value Value::with_validity(const Value& payloads, const Value& validity) {
  expect_type("with_validity", validity, Type::vector(ScalarKind::boolean));
  if (payloads.type().element().is_nullable())
    ir::type_error("with_validity", payloads.type().to_string() + " is nullable already");
  return wrap(unwrap(zip({payloads, validity})), Type::vector(Type::nullable(payloads.type().element())));
}

Value Value::string(std::string_view text) {
  if (const auto byte = io::find_invalid_utf8(text)) {
    throw Error(ErrorCode::invalid_value, "string", fmt::format("the text is not UTF-8 at byte {}", *byte),
                static_cast<std::int64_t>(*byte));
  }
  return wrap(unwrap(own_scalars(std::vector<std::uint8_t>(text.begin(), text.end()))), Type::string());
}

Value Value::parse(std::string_view text, const Type& type) {
  if (!ir::is_single(type))
    ir::type_error("parse", "reads a scalar or a logical value, not " + type.to_string());
  return wrap(ir::ops::parse_value(text, type), type);
}

std::string Value::format() const {
  if (!ir::is_single(type_))
    ir::type_error("format", "takes a scalar or a logical value, not " + type_.to_string());
  return ir::ops::format_value(unwrap(*this), type_);
}

Value Value::from_storage(const Type& type, const Value& stored) {
  return wrap(unwrap(stored), detail::relabelled(stored.type(), type));
}

Value Value::storage() const {
  ir::expect_supported(type_);
  const Type& item = (type_.is_vector() ? type_.element() : type_).non_null();
  return item.is_logical() ? from_storage(ir::stored_type(item), *this) : *this;
}

Value Value::null(const Type& type) {
  const Type nullable = Type::nullable(type);
  return wrap(ir::zero_of(nullable), nullable);
}

Value Value::nullable(const Value& value) {
  if (value.type().is_nullable()) return value;
  return wrap(ir::Value::Fields{unwrap(value), ir::Scalar::of(true)}, Type::nullable(value.type()));
}

Value Value::simd(const std::vector<Value>& lanes) {
  if (lanes.size() != ir::kSimdLanes)
    ir::type_error("simd", fmt::format("takes {} lanes, not {}", ir::kSimdLanes, lanes.size()));
  for (const Value& lane : lanes) expect_type("simd", lane, lanes[0].type());
  return wrap(unwrap(structure(lanes)), Type::simd(lanes[0].type().scalar()));
}

Value Value::dictionary(const Value& entries) {
  const Type& entry = entries.type().element();
  if (entry.fields().size() != 2)
    ir::type_error("dictionary", "an entry is {key, value}, not " + entry.to_string());
  const Type type = Type::dictionary(entry.fields()[0], entry.fields()[1]);
  std::set<ir::KeyBits> seen;
  std::vector<ir::Value> pairs = elements_of(vector_of(entries.to_host()));
  for (std::int64_t i = 0; i < std::ssize(pairs); ++i) {
    pairs[i] = ir::Value::Fields{canonical_key(pairs[i].fields()[0], type.key()), pairs[i].fields()[1]};
    if (!seen.insert(key_bits(pairs[i].fields()[0])).second)
      throw Error(ErrorCode::invalid_value, "dictionary", fmt::format("entry {} repeats a key", i), i);
  }
  return wrap(make_dictionary(make_vector(entry, pairs)), type);
}

Value Value::vector(const Type& element, const std::vector<Value>& elements) {
  const Type type = Type::vector(element);
  std::vector<ir::Value> values;
  for (const Value& value : elements) {
    expect_type("vector", value, element);
    values.push_back(unwrap(value.to_host()));
  }
  return wrap(ir::make_vector(element, values), type);
}

Value Value::structure(const std::vector<Value>& fields, std::vector<std::string> names) {
  ir::Value::Fields values;
  std::vector<Type> types;
  for (const Value& field : fields) {
    values.push_back(unwrap(field));
    types.push_back(field.type());
  }
  return wrap(std::move(values), Type::structure(std::move(types), std::move(names)));
}

bool Value::is_null() const {
  return type_.is_nullable() && !unwrap(*this).fields()[ir::kIsValid].scalar().as<bool>();
}

Value Value::non_null() const {
  if (is_null()) throw Error(ErrorCode::invalid_value, "value", "this " + type_.to_string() + " is null");
  return type_.is_nullable() ? wrap(unwrap(*this).fields()[ir::kPayload], type_.non_null()) : *this;
}

std::string_view Value::text() const {
  expect_type("value", *this, Type::string());
  return as_text(unwrap(*this).vector().chunks()[0]);
}

std::int64_t Value::size() const {
  if (type_.is_structure() || type_.is_simd()) return std::ssize(unwrap(*this).fields());
  return type_.is_dictionary() ? entries().size() : vector_of(*this).length();
}

Value Value::operator[](std::int64_t index) const {
  if (index < 0 || index >= size()) {
    throw Error(ErrorCode::out_of_range, "value",
                fmt::format("index {} is outside a {} of size {}", index, type_.to_string(), size()));
  }
  if (type_.is_structure()) return wrap(unwrap(*this).fields()[index], type_.fields()[index]);
  if (type_.is_simd()) return wrap(unwrap(*this).fields()[index], type_.lane());
  return type_.is_dictionary() ? entries()[index] : wrap(vector_of(*this).at(index), type_.element());
}

Value Value::operator[](std::string_view field) const {
  return (*this)[static_cast<std::int64_t>(detail::field_named(type_, field))];
}

Value Value::entries() const {
  const Type type = Type::vector(Type::structure({type_.key(), type_.value()}));
  return wrap(unwrap(*this).fields()[ir::kEntries], type);
}

std::optional<Value> Value::find(const Value& key) const {
  const std::optional<Value> alike = detail::logical_key(key, type_.key());
  if (!alike) return std::nullopt;
  const Value sought =
      detail::with_names_of(type_.key(), type_.key().is_nullable() ? nullable(*alike) : *alike);
  expect_type("find", sought, type_.key());
  const std::int64_t position = find_key(unwrap(*this), canonical_key(unwrap(sought.to_host()), type_.key()));
  return position < 0 ? std::nullopt : std::optional(entries()[position][1]);
}

Value Value::column(std::size_t field) const {
  if (field >= type_.element().fields().size())
    ir::type_error("value", fmt::format("{} has no column {}", type_.to_string(), field));
  if (type_.element().fields()[field].is_logical()) ir::expect_supported(type_.element().fields()[field]);
  return part_of_each(*this, field);
}

Value Value::column(std::string_view field) const {
  return column(detail::field_named(type_.element(), field));
}
Value Value::validity() const { return part_of_each_nullable(*this, ir::kIsValid); }
Value Value::payloads() const { return part_of_each_nullable(*this, ir::kPayload); }

Value Value::offsets() const {
  static_cast<void>(elements());  // Throws for any other type.
  const ir::Chunk& chunk = only_chunk(*this);
  return wrap(ir::Vector(ir::Chunk::of(chunk.column, chunk.length + 1)), Type::vector(chunk.column.kind));
}

Value Value::elements() const {
  const Type type = Type::vector(type_.element().is_string() ? ScalarKind::u8 : type_.element().element());
  return wrap(ir::Vector(only_chunk(*this).children[0]), type);
}

const void* Value::data() const {
  if (type_.is_scalar()) return &unwrap(*this).scalar().bits;
  return host_address(packed_scalars(*this));
}

std::optional<int> Value::gpu() const {
  const ir::DeviceSpace* space = runtime::space_of(unwrap(*this));
  return space == nullptr ? std::nullopt : std::optional(space->number());
}

const void* Value::gpu_data() const {
  const ir::Column& column = packed_scalars(*this);
  if (size() == 0) return nullptr;
  if (column.space == nullptr)
    throw Error(ErrorCode::invalid_value, "value",
                "this vector is on the host, and not on a GPU; use data()");
  return column.data;
}

Value Value::to_host() const {
  return runtime::is_on_gpu(unwrap(*this))
             ? wrap(runtime::on_host(unwrap(*this), type_, runtime::Memory(0)), type_)
             : *this;
}

void Value::refuse_cast() const {
  ir::type_error("value", "a " + type_.to_string() + " cannot be read as this C++ type");
}

}  // namespace spotweld
