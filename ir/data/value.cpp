#include "ir/data/value.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ir/core/error.h"
#include "ir/data/source.h"

namespace spotweld::ir {
namespace {

Value take_scalars(const Type& type, std::span<const Scalar>& scalars) {
  if (form_of(type) == Form::scalars) {
    const Scalar first = scalars.front();
    scalars = scalars.subspan(1);
    return first;
  }
  Value::Fields fields;
  for (const Type& field : child_types(type)) fields.push_back(take_scalars(field, scalars));
  return fields;
}

std::vector<Chunk> only(Chunk chunk) {
  std::vector<Chunk> chunks;
  chunks.push_back(std::move(chunk));
  return chunks;
}

}  // namespace

Column Column::empty(ScalarKind kind) {
  static constexpr std::int64_t kZero = 0;
  return {kind, reinterpret_cast<const std::byte*>(&kZero), size_of(kind), {}, true};
}

std::uint64_t Column::address(std::int64_t index) const {
  const auto first = std::bit_cast<std::uint64_t>(data);
  return is_bitmap() ? 8 * first + first_bit + index : first + index * stride;
}

void Column::move_to(std::uint64_t address) {
  data = std::bit_cast<const std::byte*>(is_bitmap() ? address / 8 : address);
  first_bit = is_bitmap() ? address % 8 : 0;
}

Scalar Column::at(std::int64_t index) const {
  const std::int64_t bit = first_bit + index;
  const std::byte* first = data + (is_bitmap() ? bit / 8 : index * stride);
  std::array<std::byte, sizeof(Scalar::bits)> copy{};
  if (space != nullptr) {
    space->read(copy.data(), first, size_of(kind));
    first = copy.data();
  } else if (source != nullptr) {
    source->read(position_in_source(*this) + index, 1, copy.data(), in_turn);
    first = copy.data();
  }
  return is_bitmap() ? Scalar::of(std::to_integer<int>(*first >> (bit % 8)) % 2 != 0)
                     : Scalar::load(kind, first);
}

Chunk Chunk::empty(const Type& element) {
  const Form form = form_of(element);
  Chunk chunk{form, 0, Column::empty(form == Form::scalars ? stored_kind(element) : ScalarKind::i32)};
  for (const Type& child : child_types(element)) chunk.children.push_back(empty(child));
  return chunk;
}

Chunk Chunk::slice(std::int64_t start, std::int64_t size) const {
  Chunk part{form, size, column, {}};
  if (form == Form::structs) {
    for (const Chunk& field : children) part.children.push_back(field.slice(start, size));
  } else {
    part.column.move_to(column.address(start));
    part.children = children;
  }
  return part;
}

Value Chunk::at(std::int64_t index) const {
  if (form == Form::scalars) return column.at(index);
  if (form == Form::vectors)
    return Vector(children[0].slice(offset(index), offset(index + 1) - offset(index)));
  Value::Fields fields;
  fields.reserve(children.size());
  for (const Chunk& field : children) fields.push_back(field.at(index));
  return fields;
}

bool Chunk::is_result() const {
  if (form != Form::structs && !(column.is_result && column.is_packed())) return false;
  if (form == Form::vectors && (offset(0) != 0 || offset(length) != children[0].length)) return false;
  return std::ranges::all_of(children, &Chunk::is_result);
}

Vector::Vector(Chunk chunk) : Vector(only(std::move(chunk))) {}

Vector::Vector(std::vector<Chunk> chunks) {
  ensure(!chunks.empty(), "a vector with no chunk");
  const auto is_empty = [](const Chunk& chunk) { return chunk.length == 0; };
  if (std::ranges::all_of(chunks, is_empty)) {
    chunks.resize(1);
  } else {
    std::erase_if(chunks, is_empty);
  }
  Data data{std::move(chunks), {}};
  std::int64_t end = 0;
  for (const Chunk& chunk : data.chunks) data.ends.push_back(end += chunk.length);
  data_ = std::make_shared<const Data>(std::move(data));
}

std::size_t Vector::chunk_at(std::int64_t index) const {
  return std::upper_bound(data_->ends.begin(), data_->ends.end() - 1, index) - data_->ends.begin();
}

Value Vector::at(std::int64_t index) const {
  const std::size_t chunk = chunk_at(index);
  return chunks()[chunk].at(index - chunk_start(chunk));
}

Vector Vector::slice(std::int64_t start, std::int64_t size) const {
  const std::int64_t end = start + size;
  std::vector<Chunk> parts;
  for (std::size_t chunk = chunk_at(start); parts.empty() || start < end; ++chunk) {
    const std::int64_t stop = std::min(end, data_->ends[chunk]);
    parts.push_back(chunks()[chunk].slice(start - chunk_start(chunk), stop - start));
    start = stop;
  }
  return Vector(std::move(parts));
}

Vector zip(std::span<const Vector> vectors) {
  const std::int64_t length = vectors.front().length();
  std::vector<Chunk> chunks;
  for (std::int64_t start = 0; chunks.empty() || start < length; start += chunks.back().length) {
    Chunk piece{Form::structs, length - start};
    for (const Vector& vector : vectors) {
      piece.length = std::min(piece.length, vector.chunk_start(vector.chunk_at(start) + 1) - start);
    }
    for (const Vector& vector : vectors) {
      const std::size_t chunk = vector.chunk_at(start);
      piece.children.push_back(vector.chunks()[chunk].slice(start - vector.chunk_start(chunk), piece.length));
    }
    chunks.push_back(std::move(piece));
  }
  return Vector(std::move(chunks));
}

Vector field_of(const Vector& structs, std::size_t field) {
  std::vector<Chunk> chunks;
  chunks.reserve(structs.chunks().size());
  for (const Chunk& chunk : structs.chunks()) chunks.push_back(chunk.children[field]);
  return Vector(std::move(chunks));
}

Vector chain(std::span<const Vector> vectors) {
  std::vector<Chunk> chunks;
  for (const Vector& vector : vectors)
    chunks.insert(chunks.end(), vector.chunks().begin(), vector.chunks().end());
  return Vector(std::move(chunks));
}

std::vector<Scalar> flatten(const Value& value) {
  if (value.is_scalar()) return {value.scalar()};
  std::vector<Scalar> scalars;
  for (const Value& field : value.fields()) {
    for (const Scalar scalar : flatten(field)) scalars.push_back(scalar);
  }
  return scalars;
}

Value unflatten(const Type& type, std::span<const Scalar> scalars) { return take_scalars(type, scalars); }

Value map_vectors(const Value& value, const Type& type,
                  const std::function<Vector(const Vector&, const Type&)>& replace) {
  if (is_flat(type) || as_builder(type) != nullptr) return value;
  if (value.is_vector()) return replace(value.vector(), child_types(type)[0]);
  Value::Fields fields;
  for (const Type& field : child_types(type))
    fields.push_back(map_vectors(value.fields()[fields.size()], field, replace));
  return fields;
}

}  // namespace spotweld::ir
