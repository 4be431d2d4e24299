#include "tests/differential/chance.h"

#include <algorithm>
#include <limits>

#include "ir/elements.h"

namespace spotweld::testing {

using namespace ir;

namespace {

void reverse_in_place(Chunk& chunk) {
  for (Chunk& field : chunk.children) reverse_in_place(field);
  if (chunk.form != Form::scalars) return;
  chunk.column.data += (chunk.length - 1) * chunk.column.stride;
  chunk.column.stride = -chunk.column.stride;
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

Type Chance::flat_type() { return one_in(4) ? Type::structure({kind(), flat_type()}) : kind(); }

Type Chance::type(int depth) {
  if (depth == 0 || one_in(3)) return flat_type();
  return one_in(4) ? Type::structure({type(depth - 1), type(depth - 1)}) : Type::vector(type(depth - 1));
}

Scalar Chance::scalar(ScalarKind kind) {
  if (kind == ScalarKind::boolean) return Scalar::of(one_in(2));
  if (!one_in(8))
    return convert(
        is_float(kind) ? Scalar::of(static_cast<double>(below(41) - 20) / 4) : Scalar::of(below(14) - 3),
        kind);
  if (one_in(2)) return identity(one_in(2) ? BinaryOp::min : BinaryOp::max, kind);
  if (!is_float(kind)) return convert(Scalar::of(random_()), kind);
  return convert(Scalar::of(pick<double>(
                     {std::numeric_limits<double>::quiet_NaN(), -0.0, 1e30, -3e9, 1e-40, 2147483648.0})),
                 kind);
}

Value Chance::value(const Type& type) {
  if (type.is_scalar()) return scalar(type.scalar());
  std::vector<Value> parts;
  if (type.is_structure()) {
    for (const Type& field : type.fields()) parts.push_back(value(field));
    return parts;
  }
  for (std::int64_t count = one_in(12) ? below(40) : below(4); count > 0; --count)
    parts.push_back(value(type.element()));
  return make_vector(type.element(), parts);
}

Vector Chance::vector(const Type& element, std::int64_t length) {
  std::vector<Chunk> chunks = {Chunk::empty(element)};
  while (length > 0) {
    std::vector<Value> values(one_in(2) ? length : 1 + below(length));
    std::ranges::generate(values, [&] { return value(element); });
    chunks.push_back(make_vector(element, values).chunks()[0]);
    if (is_flat(element) && one_in(5)) reverse_in_place(chunks.back());
    length -= std::ssize(values);
  }
  return Vector(std::move(chunks));
}

}  // namespace spotweld::testing
