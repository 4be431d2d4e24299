#include "runtime/memory/memory.h"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/memory/out_of_memory.h"

namespace spotweld::runtime {
namespace {

// More than any address space holds, and far enough from overflow for the sums below.
constexpr std::int64_t kImpossible = std::int64_t{1} << 56;
// With this share each, a few tasks and what they outgrow fit in their half of the limit.
constexpr std::int64_t kBudgetsInLimit = 32;
constexpr std::int64_t kSmallestBudget = 256;
// Larger limits all give the same, so that results do not depend on the size of the machine.
constexpr std::int64_t kLargestBudget = std::int64_t{256} << 20;

}  // namespace

std::int64_t element_count(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product) || product < 0 || product > kImpossible) {
    throw OutOfMemory(
        fmt::format("{} times {} is more than any memory holds", static_cast<std::uint64_t>(left), right));
  }
  return product;
}

std::int64_t flat_size(const Type& element) {
  std::int64_t bytes = ir::form_of(element) == ir::Form::scalars ? size_of(ir::stored_kind(element)) : 0;
  for (const Type& field : ir::child_types(element)) bytes += flat_size(field);
  return bytes;
}

struct Memory::GiveBack {
  std::shared_ptr<Shared> shared;
  Buffer buffer;
  std::int64_t bytes;

  void operator()(std::byte* /*address*/) const {
    shared->pool.give_back(buffer);
    shared->used -= bytes;
  }
};

Memory::Memory(std::int64_t limit, std::shared_ptr<Allocator> allocator, SpillOptions spill)
    : limit_(limit == 0 ? 2 * kImpossible : limit),
      shared_(std::make_shared<Shared>(limit, std::move(allocator), std::move(spill))),
      retirement_(nullptr, [shared = shared_](std::nullptr_t) { shared->pool.retire(); }) {}

std::int64_t Memory::task_budget() const {
  return std::clamp<std::int64_t>(limit_ / kBudgetsInLimit, kSmallestBudget, kLargestBudget);
}

std::int64_t Memory::tasks_that_fit(std::int64_t bytes) const {
  return std::max<std::int64_t>(available() / 4 * 3 / std::max<std::int64_t>(bytes, 1), 1);
}

void Memory::refuse(std::int64_t bytes) const {
  const std::string obstacle = shared_->spill.obstacle();
  throw OutOfMemory(fmt::format("{} more, beside the {} in use, would pass the memory limit of {}{}",
                                in_units(bytes), in_units(shared_->used), in_units(limit_),
                                obstacle.empty() ? "" : "; " + obstacle));
}

Bytes Memory::allocate(std::int64_t count, std::int64_t size) const {
  const std::int64_t bytes = std::max<std::int64_t>(element_count(count, size), 1);
  const std::int64_t used = shared_->used += bytes;
  const BufferPool::Buffer buffer = used <= limit_ ? shared_->pool.take(bytes) : BufferPool::Buffer();
  if (buffer.address == nullptr) {
    shared_->used -= bytes;
    if (used > limit_) refuse(bytes);
    throw OutOfMemory(fmt::format("the {} has no {} to give",
                                  shared_->pool.has_allocator() ? "host's allocator" : "system",
                                  in_units(bytes)));
  }
  raise_to(shared_->peak, used);
  return {buffer.address, GiveBack{shared_, buffer, bytes}};
}

Buffer Memory::system_buffer(const std::shared_ptr<const void>& owner) {
  const GiveBack* lent = std::get_deleter<GiveBack>(owner);
  return lent == nullptr || lent->shared->pool.has_allocator() ? Buffer() : lent->buffer;
}

Memory::Reuse Memory::reuse_buffers() const {
  shared_->pool.open();
  return Reuse(&shared_->pool);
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
