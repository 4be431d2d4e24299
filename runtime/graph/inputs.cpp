#include "runtime/graph/inputs.h"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"

namespace spotweld::runtime {

ir::Chunk view_of(ScalarKind kind, const void* data, std::int64_t length, std::shared_ptr<const void> owner) {
  if (length == 0) return ir::Chunk::empty(kind);
  return ir::Chunk::of({kind, static_cast<const std::byte*>(data), size_of(kind), std::move(owner)}, length);
}

ir::Chunk view_of(const DenseArray& array) {
  std::int64_t count = 1;
  for (const std::int64_t extent : array.shape) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count))
      throw Error(ErrorCode::invalid_value, "share", "the array's shape is negative or too large");
  }
  if (count > 0 && array.data == nullptr)
    throw Error(ErrorCode::invalid_value, "share",
                fmt::format("the array has {} elements, but no data", count));
  return view_of(array.kind, array.data.get(), count, array.data);
}

ir::Expr nested_input(const ir::Vector& flat, const Type& element, std::span<const std::int64_t> shape) {
  if (shape.empty()) return ir::input(flat.at(0), element);
  // How many elements there are at each depth.
  std::vector<std::int64_t> counts = {1};
  for (const std::int64_t extent : shape) counts.push_back(counts.back() * extent);
  ir::Expr nested = ir::input(flat, Type::vector(element));
  for (std::size_t depth = shape.size() - 1; depth > 0; --depth) {
    const ir::Expr extent = ir::ops::number_input(shape[depth]);
    const ir::Expr offsets = ir::ops::map(ir::range(ir::ops::number_input(counts[depth]) + 1),
                                          [&](const ir::Expr& i) { return i * extent; });
    nested = ir::segments(offsets, nested);
  }
  return nested;
}

}  // namespace spotweld::runtime
