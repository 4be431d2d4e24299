#include "tests/differential/chance.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

#include "ir/data/elements.h"

namespace spotweld::testing {

using namespace ir;

namespace {

// A copy of the first `count` scalars as `kind`, at odd addresses, and with `gap` bytes between them.
Column spread(const Column& column, std::int64_t count, ScalarKind kind, std::int64_t gap) {
  const std::int64_t stride = size_of(kind) + gap;
  std::vector<std::byte> bytes(1 + count * stride, std::byte{0xA5});
  for (std::int64_t i = 0; i < count; ++i) convert(column.at(i), kind).store(&bytes[1 + i * stride]);
  const Column owned = own_column(kind, std::move(bytes));
  return {kind, owned.data + 1, stride, owned.owner};
}

void spread_in_place(Chunk& chunk, std::int64_t gap) {
  for (Chunk& child : chunk.children) spread_in_place(child, gap);
  if (chunk.form == Form::scalars) chunk.column = spread(chunk.column, chunk.length, chunk.column.kind, gap);
  if (chunk.form == Form::vectors) chunk.column = spread(chunk.column, chunk.length + 1, ScalarKind::i64, 0);
}

// From the last element, by `step` elements at a time.
void restride_in_place(Chunk& chunk, std::int64_t step) {
  for (Chunk& field : chunk.children) restride_in_place(field, step);
  if (chunk.form != Form::scalars) return;
  chunk.column.data += (chunk.length - 1) * chunk.column.stride;
  chunk.column.stride *= step;
}

// Bools become bitmaps, which start in the middle of a byte.
void pack_bits_in_place(Chunk& chunk, std::uint8_t first_bit) {
  for (Chunk& child : chunk.children) pack_bits_in_place(child, first_bit);
  if (chunk.form != Form::scalars || chunk.column.kind != ScalarKind::boolean) return;
  std::vector<std::uint8_t> bytes((first_bit + chunk.length + 7) / 8);
  for (std::int64_t i = 0; i < chunk.length; ++i)
    bytes[(first_bit + i) / 8] |= chunk.column.at(i).bits << ((first_bit + i) % 8);
  const Column owned = own_column(ScalarKind::boolean, std::move(bytes));
  chunk.column = {ScalarKind::boolean, owned.data, Column::kBitStride, owned.owner, false, first_bit};
}

}  // namespace

ScalarKind Chance::kind() {
  using enum ScalarKind;
  return one_in(2) ? pick<ScalarKind>({i32, i64, f64})
                   : static_cast<ScalarKind>(below(static_cast<int>(f64) + 1));
}

ScalarKind Chance::integer_kind() {
  return static_cast<ScalarKind>(1 + below(static_cast<int>(ScalarKind::u64)));
}

Type Chance::structure(std::vector<Type> fields) {
  if (!one_in(4)) return Type::structure(std::move(fields));
  return Type::structure(std::move(fields), {"a", one_in(2) ? "b" : "two words"});
}

Type Chance::flat_type() {
  if (has_logical_types() && !one_in(3)) return one_in(4) ? Type::nullable(logical_type()) : logical_type();
  const std::int64_t draw = below(60);
  if (draw < 9) return structure({kind(), flat_type()});
  if (draw < 11) return structure(std::vector<Type>(2, integer_kind()));
  if (draw < 18) return Type::nullable(one_in(4) ? flat_type() : kind());
  if (draw < 19) return one_in(4) ? Type::structure({}) : Type::simd(kind());
  return kind();
}

Type Chance::type(int depth) {
  const std::int64_t draw = depth == 0 ? 0 : below(20);
  if (draw < 9) return flat_type();
  if (draw < 12) return Type::string();
  if (draw < 13) return Type::nullable(one_in(2) ? Type::string() : type(depth));
  if (draw < 15) return structure({type(depth - 1), type(depth)});
  return Type::vector(type(depth - 1));
}

Scalar Chance::scalar(ScalarKind kind) {
  if (kind == ScalarKind::boolean) return Scalar::of(one_in(2));
  if (!one_in(awkward_one_in_))
    return convert(
        is_float(kind) ? Scalar::of(static_cast<double>(below(41) - 20) / 4) : Scalar::of(below(14) - 3),
        kind);
  if (one_in(2)) return identity(one_in(2) ? BinaryOp::min : BinaryOp::max, kind);
  if (!is_float(kind)) return convert(Scalar::of(random_()), kind);
  return convert(Scalar::of(pick<double>(
                     {std::numeric_limits<double>::quiet_NaN(), -0.0, 1e30, -3e9, 1e-40, 2147483648.0})),
                 kind);
}

std::string Chance::text() {
  std::string text;
  for (std::int64_t count = one_in(10) ? below(20) : below(4); count > 0; --count) {
    text += one_in(4) ? pick<std::string>({"é", "É", "€", "😀", "\"", "\n", "Z", std::string(1, '\0')})
                      : pick<std::string>({"a", "a", "b", "A", " "});
  }
  return text;
}

Value Chance::value(const Type& type) {
  if (type.is_scalar()) return scalar(type.scalar());
  if (type.is_logical()) return logical_value(type);
  if (type.is_nullable()) {
    const bool is_valid = !one_in(3);
    return Value::Fields{value(is_valid ? type.non_null() : erased(type.non_null())), Scalar::of(is_valid)};
  }
  std::vector<Value> parts;
  const std::vector<Type> children = child_types(type);
  if (form_of(type) == Form::structs) {
    for (const Type& field : children) parts.push_back(value(field));
    return parts;
  }
  if (type.is_string()) {
    for (const char byte : text()) parts.emplace_back(Scalar::of(static_cast<std::uint8_t>(byte)));
  } else {
    for (std::int64_t count = one_in(12) ? below(40) : below(4); count > 0; --count)
      parts.push_back(value(children[0]));
  }
  return make_vector(children[0], parts);
}

Vector Chance::vector(const Type& element, std::int64_t length) {
  const int usual = std::exchange(awkward_one_in_, pick<int>({2, 8, 8, 1000}));
  // Each layout costs a kernel, so a vector's chunks mostly share one.
  bool is_spread = one_in(8);
  const bool is_restrided = is_flat(element) && one_in(10);
  const bool has_bitmaps = one_in(3);
  std::vector<Chunk> chunks = {Chunk::empty(element)};
  while (length > 0) {
    const std::int64_t size = one_in(2) ? length : 1 + below(length);
    const std::int64_t margin = below(2);
    std::vector<Value> values(size + 2 * margin);
    std::ranges::generate(values, [&] { return value(element); });
    Chunk& chunk = chunks.emplace_back(make_vector(element, values).chunks()[0].slice(margin, size));
    if (one_in(40)) is_spread = !is_spread;
    if (is_spread) spread_in_place(chunk, one_in(2) ? 3 : 8);
    if (is_restrided) restride_in_place(chunk, one_in(4) ? 0 : -1);
    if (has_bitmaps) pack_bits_in_place(chunk, below(8));
    length -= size;
  }
  awkward_one_in_ = usual;
  return Vector(std::move(chunks));
}

}  // namespace spotweld::testing
