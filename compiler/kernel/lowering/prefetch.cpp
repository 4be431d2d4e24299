#include "compiler/kernel/lowering/prefetch.h"

namespace spotweld::compiler::kernel {
namespace {

constexpr std::int64_t kCachedBytes = 1 << 20;
// Lanes that stay within so many elements of each other are walking the table, which the CPU sees by itself.
constexpr std::int64_t kNear = 1024;

// Of a vector of vectors, only the offsets count.
std::int64_t element_size(const Storage& storage) {
  if (storage.form != ir::Form::structs) return size_of(storage.kind);
  std::int64_t size = 0;
  for (const Storage& field : storage.children) size += element_size(field);
  return size;
}

}  // namespace

Operand is_uncached(Code& code, const Item& vector) {
  const std::int64_t size = element_size(vector.storage);
  return size == 0 ? boolean(false) : code.less(integer(kCachedBytes / size), vector.length());
}

void prefetch_element(Code& code, const Storage& storage, Operand index) {
  if (storage.form == ir::Form::structs) {
    for (const Storage& field : storage.children) prefetch_element(code, field, index);
  } else if (storage.kind != ScalarKind::boolean && storage.stride != integer(0)) {
    code.prefetch(storage.address, index, storage.stride);
  }
}

void prefetch_scattered(Code& code, const Item& table, const std::function<Operand()>& index) {
  code.branch(is_uncached(code, table), [&] {
    const Operand at = index();
    const Operand first = code.compute(Opcode::first_lane, at.kind, {at});
    const Operand is_near =
        code.within(code.subtract(at, code.subtract(first, integer(kNear))), integer(2 * kNear));
    code.branch(code.negation(code.all_lanes(is_near)), [&] { prefetch_element(code, table.storage, at); });
  });
}

}  // namespace spotweld::compiler::kernel
