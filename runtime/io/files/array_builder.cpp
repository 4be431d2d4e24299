#include "runtime/io/files/array_builder.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace spotweld::io {
namespace {

// `malloc` gives anything so large a mapping of its own.
constexpr std::size_t kLeastForHugePages = std::size_t{32} << 20;

// For all of the mapping, since one that is split cannot grow by remapping.
void ask_for_huge_pages(char* block) {
  const std::size_t before = std::bit_cast<std::uintptr_t>(block) % getpagesize();
  madvise(block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

}  // namespace

DenseArray ArrayBuilder::finish(ScalarKind kind, std::vector<std::int64_t> shape) && {
  reallocate(std::max<std::size_t>(size_, 1));
  return {kind, std::move(shape), std::move(data_)};
}

void ArrayBuilder::reallocate(std::size_t capacity) {
  char* const old = data_.release();
  char* const moved = static_cast<char*>(std::realloc(old, capacity));
  data_.reset(moved ? moved : old);
  if (!moved) throw std::bad_alloc();
  capacity_ = capacity;
  if (capacity >= kLeastForHugePages) ask_for_huge_pages(moved);
}

std::optional<std::int64_t> byte_count(std::span<const std::int64_t> shape, std::int64_t item_size) {
  // A zero extent does not excuse the others, whose product a caller may use as a stride.
  std::int64_t count = item_size;
  bool is_empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count))
      return std::nullopt;
    is_empty |= extent == 0;
  }
  return is_empty ? 0 : count;
}

}  // namespace spotweld::io
