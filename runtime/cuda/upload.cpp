#include "runtime/cuda/upload.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ir/ops/sequence/sequences.h"
#include "runtime/pipeline/packing.h"
#include "runtime/pipeline/residence.h"
#include "runtime/sources/loading.h"

namespace spotweld::runtime::cuda {
namespace {

using namespace ir;

class Uploader {
 public:
  explicit Uploader(DeviceBackend& device) : device_(device) {}

  [[nodiscard]] Chunk join(const Vector& vector, const Type& element) const {
    if (vector.chunks().size() == 1) return place(vector.chunks()[0], 0, vector.length());
    if (form_of(element) == Form::scalars) return join_scalars(vector, stored_kind(element));
    if (form_of(element) == Form::vectors) return join_vectors(vector, element);
    Chunk joined{Form::structs, vector.length()};
    for (const Type& field : child_types(element))
      joined.children.push_back(join(field_of(vector, joined.children.size()), field));
    return joined;
  }

 private:
  [[nodiscard]] bool is_here(const Column& column) const {
    const auto spacing =
        std::bit_cast<std::uintptr_t>(column.data) | static_cast<std::uintptr_t>(column.stride);
    return column.space == &device_.gpu() && spacing % size_of(column.kind) == 0;
  }

  [[nodiscard]] bool is_here(const Chunk& chunk) const {
    return (chunk.form == Form::structs || is_here(chunk.column)) &&
           std::ranges::all_of(chunk.children, [this](const Chunk& child) { return is_here(child); });
  }

  // Only the elements from `first` up to `end` are copied, and they keep their indices.
  [[nodiscard]] Chunk place(Chunk chunk, std::int64_t first, std::int64_t end) const {
    if (is_here(chunk)) return chunk;
    if (chunk.form == Form::vectors) {
      chunk.children[0] = place(chunk.children[0], chunk.offset(first), chunk.offset(end));
      ++end;
    } else {
      for (Chunk& field : chunk.children) field = place(field, first, end);
    }
    if (chunk.form == Form::structs || is_here(chunk.column)) return chunk;
    chunk.column = copied(Chunk::of(chunk.column, end).slice(first, end - first));
    chunk.column.move_to(chunk.column.address(-first));
    return chunk;
  }

  [[nodiscard]] Column copied(const Chunk& scalars) const {
    const ScalarKind kind = scalars.column.kind;
    if (!scalars.column.is_bitmap()) return join_scalars(Vector(scalars), kind).column;
    const Column bits = fetched(scalars).column;
    const Column bytes{ScalarKind::u8, bits.data, 1};
    Column copy = copied(Chunk::of(bytes, runs_of(8, bits.first_bit + scalars.length)));
    return {kind, copy.data, Column::kBitStride, std::move(copy.owner), false, bits.first_bit, copy.space};
  }

  [[nodiscard]] Chunk fetched(const Chunk& scalars) const {
    const Host& host = device_.host();
    return download(host, loaded(Vector(scalars), host.memory, host.executor),
                    Type::vector(scalars.column.kind))
        .vector()
        .chunks()[0];
  }

  // On this GPU or on the host.
  [[nodiscard]] Chunk packed(const Chunk& scalars) const {
    const bool stays = is_here(scalars.column);
    const Chunk near = stays ? scalars : fetched(scalars);
    if (near.column.is_packed()) return near;
    return as_result(stays ? device_ : device_.cpu(), Vector(near), Type::vector(near.column.kind))
        .vector()
        .chunks()[0];
  }

  [[nodiscard]] Chunk join_scalars(const Vector& vector, ScalarKind kind) const {
    const Chunk joined = device_.memory().allocate(kind, vector.length());
    if (vector.length() == 0) return joined;
    std::vector<Chunk> parts;
    for (const Chunk& chunk : vector.chunks()) parts.push_back(packed(chunk));
    Stream stream(device_.gpu());
    auto* next = writable<std::byte>(joined.column);
    std::int64_t written = 0;
    for (const Chunk& part : parts) {
      const std::int64_t bytes = part.length * size_of(kind);
      if (part.column.space == nullptr) {
        stream.write(next, part.column.data, bytes);
        written += bytes;
      } else {
        stream.copy(next, part.column.data, bytes);
      }
      next += bytes;
    }
    stream.wait();
    device_.host().journal.add(&Statistics::bytes_to_gpu, written);
    return joined;
  }

  [[nodiscard]] Chunk join_vectors(const Vector& vectors, const Type& element) const {
    if (space_of(vectors) == nullptr)
      return join(device_.cpu().join(vectors, Type::vector(element)).vector(), element);
    std::vector<Vector> offsets;
    std::vector<Chunk> elements;
    for (std::int64_t before = 0; const Chunk& chunk : vectors.chunks()) {
      const std::int64_t first = chunk.offset(0);
      elements.push_back(chunk.children[0].slice(first, chunk.offset(chunk.length) - first));
      const bool is_last = &chunk == &vectors.chunks().back();
      offsets.push_back(shifted(Chunk::of(chunk.column, chunk.length + (is_last ? 1 : 0)), before - first));
      before += elements.back().length;
    }
    return {Form::vectors,
            vectors.length(),
            join(chain(offsets), ScalarKind::i64).column,
            {join(Vector(std::move(elements)), child_types(element)[0])}};
  }

  [[nodiscard]] Vector shifted(const Chunk& offsets, std::int64_t amount) const {
    const Expr all = variable("offsets", Type::vector(offsets.column.kind));
    const Expr shift = variable("shift", ScalarKind::i64);
    const Expr moved = ops::map(all, [&](const Expr& x) { return cast(ScalarKind::i64, x) + shift; });
    return device_
        .run_helper({{all, shift}, moved}, std::array<Value, 2>{Vector(offsets), Scalar::of(amount)})
        .vector();
  }

  DeviceBackend& device_;
};

}  // namespace

Vector upload(DeviceBackend& device, const Vector& vector, const Type& element) {
  return Vector(Uploader(device).join(vector, element));
}

}  // namespace spotweld::runtime::cuda
