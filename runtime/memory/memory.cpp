#include "runtime/memory/memory.h"

#include <algorithm>

#include <fmt/format.h>

#include <spotweld/error.h>

namespace spotweld::runtime {
namespace {

// More than any address space holds, and far enough from overflow for the sums below.
constexpr std::int64_t kImpossible = std::int64_t{1} << 56;

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::out_of_memory, "allocate", message);
}

}  // namespace

std::int64_t element_count(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product) || product < 0 || product > kImpossible) {
    refuse(fmt::format("{} times {} is more than any memory holds", static_cast<std::uint64_t>(left), right));
  }
  return product;
}

Bytes Memory::allocate(std::int64_t count, std::int64_t size) const {
  const std::int64_t bytes = std::max<std::int64_t>(element_count(count, size), 1);
  const std::int64_t held = shared_->used.fetch_add(bytes);
  const bool is_allowed = limit_ == 0 || held + bytes <= limit_;
  const BufferPool::Buffer buffer = is_allowed ? shared_->pool.take(bytes) : BufferPool::Buffer();
  if (buffer.address == nullptr) {
    shared_->used -= bytes;
    refuse(is_allowed ? fmt::format("the {} has no {} bytes to give",
                                    shared_->pool.has_allocator() ? "host's allocator" : "system", bytes)
                      : fmt::format("{} more bytes, beside the {} in use, would pass the memory limit of {}",
                                    bytes, held, limit_));
  }
  return {buffer.address, [shared = shared_, buffer, bytes](std::byte* /*address*/) {
            shared->pool.give_back(buffer);
            shared->used -= bytes;
          }};
}

std::shared_ptr<void> Memory::reuse_buffers() const {
  shared_->pool.open();
  return {nullptr, [shared = shared_](std::nullptr_t) { shared->pool.close(); }};
}

ir::Chunk Memory::allocate(const Type& element, std::int64_t length) const {
  return result_columns(element, length, nullptr, [&](std::int64_t size) { return allocate(length, size); });
}

ir::Chunk result_columns(const Type& element, std::int64_t length, const ir::DeviceSpace* space,
                         const std::function<Bytes(std::int64_t)>& allocate) {
  ir::Chunk chunk{ir::form_of(element), length};
  if (chunk.form == ir::Form::scalars) {
    const ScalarKind kind = ir::stored_kind(element);
    const Bytes bytes = allocate(size_of(kind));
    chunk.column = {kind, bytes.get(), size_of(kind), bytes, true, 0, space};
  }
  for (const Type& field : ir::child_types(element))
    chunk.children.push_back(result_columns(field, length, space, allocate));
  return chunk;
}

}  // namespace spotweld::runtime
