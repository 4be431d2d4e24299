#include "runtime/pipeline/packing.h"

#include <array>
#include <utility>

#include "ir/ops/sequence/sequences.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

Vector map_chunks(const Vector& vector, const std::function<Chunk(const Chunk&)>& part) {
  std::vector<Chunk> parts;
  parts.reserve(vector.chunks().size());
  for (const Chunk& chunk : vector.chunks()) parts.push_back(part(chunk));
  return Vector(std::move(parts));
}

Chunk run_on(Backend& backend, const Vector& vector, const Type& element, Spilling spilling,
             const UnaryFunction& body) {
  const Expr parameter = variable("values", Type::vector(element));
  return backend.run_helper({{parameter}, body(parameter)}, std::array{Value(vector)}, spilling)
      .vector()
      .chunks()[0];
}

// The running total of the lengths, after one empty vector for the leading zero.
Column packed_offsets(Backend& backend, const Vector& vectors, ScalarKind kind, Spilling spilling) {
  const Type hollow = Type::vector(Type::structure({}));
  const Vector outlines = map_chunks(vectors, [](const Chunk& chunk) {
    return Chunk{Form::vectors, chunk.length, chunk.column, {{Form::structs, chunk.children[0].length}}};
  });
  Chunk leading = Chunk::empty(hollow);
  leading.length = 1;
  const auto totals = [&](const Expr& all) {
    return result(for_each(
        all, scanner(kind, BinaryOp::add),
        [&](const Expr& b, const Expr&, const Expr& one) { return merge(b, cast(kind, length(one))); }));
  };
  return run_on(backend, chain(std::array{Vector(leading), outlines}), hollow, spilling, totals).column;
}

Chunk pack(Backend& backend, const Vector& vector, const Type& element, Spilling spilling) {
  if (vector.is_result() && (spilling == Spilling::if_short || !is_spilled(vector)))
    return vector.chunks()[0];
  if (vector.length() == 0) return Chunk::empty(element);
  if (form_of(element) == Form::scalars) {
    const Type stored = stored_kind(element);
    return run_on(backend, vector, stored, spilling,
                  [&](const Expr& values) { return ops::collect(values, appender(stored)); });
  }
  Chunk packed{form_of(element), vector.length()};
  for (const Type& type : child_types(element)) {
    const Vector child = map_chunks(vector, [&](const Chunk& chunk) {
      const Chunk& whole = chunk.children[packed.children.size()];
      return packed.form == Form::vectors
                 ? whole.slice(chunk.offset(0), chunk.offset(chunk.length) - chunk.offset(0))
                 : whole;
    });
    packed.children.push_back(pack(backend, child, type, spilling));
  }
  if (packed.form == Form::vectors) {
    const bool is_narrow = std::in_range<std::int32_t>(packed.children[0].length);
    packed.column = packed_offsets(backend, vector, is_narrow ? ScalarKind::i32 : ScalarKind::i64, spilling);
  }
  return packed;
}

}  // namespace

Value unchunked(Backend& backend, const Value& value, const Type& type) {
  return map_vectors(value, type, [&](const Vector& vector, const Type& element) {
    return vector.chunks().size() == 1 ? vector : Vector(pack(backend, vector, element, Spilling::if_short));
  });
}

Value as_result(Backend& backend, const Value& value, const Type& type, Spilling spilling) {
  return map_vectors(value, type, [&](const Vector& vector, const Type& element) {
    return Vector(pack(backend, vector, element, spilling));
  });
}

}  // namespace spotweld::runtime
