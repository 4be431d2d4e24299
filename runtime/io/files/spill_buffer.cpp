#include "runtime/io/files/spill_buffer.h"

#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "runtime/memory/out_of_memory.h"

namespace spotweld::io {

void SpillBuffer::append(std::span<const std::byte> bytes) {
  constexpr std::size_t kShortestWrite = std::size_t{256} << 10;
  if (bytes.empty()) return;
  const std::size_t most_held = extent_ != nullptr ? kShortestWrite : most_held_;
  if (held_.size() + bytes.size() > most_held) {
    if (spill(bytes)) return;
    // With no room on disk, the bytes stay in memory for as long as the limit allows.
    if (extent_ != nullptr || std::cmp_greater(size() + bytes.size(), memory_->limit())) refuse();
    most_held_ = memory_->limit();
  }
  std::memcpy(held_.extend(bytes.size()).data(), bytes.data(), bytes.size());
}

MappedFile SpillBuffer::finish() && {
  const std::size_t count = size();
  if (extent_ == nullptr) {
    const DenseArray array = std::move(held_).finish(ScalarKind::u8, {});
    return {{static_cast<const char*>(array.data.get()), count}, array.data};
  }
  if (!spill({})) refuse();
  // Loops would evict an extent after each reading, and these bytes are read by many in a row.
  return {{reinterpret_cast<const char*>(extent_.get()), count}, std::make_shared<runtime::Extent>(extent_)};
}

bool SpillBuffer::spill(std::span<const std::byte> more) {
  if (!memory_->spill_space().grow(extent_, static_cast<std::int64_t>(size() + more.size()))) return false;
  for (const std::span<const std::byte> bytes : {std::as_bytes(held_.bytes()), more}) {
    runtime::write_extent(extent_, extent_.get() + spilled_, bytes);
    spilled_ += bytes.size();
  }
  held_ = {};
  return true;
}

void SpillBuffer::refuse() const {
  const std::string obstacle = memory_->spill_space().obstacle();
  throw runtime::OutOfMemory(
      fmt::format("what is kept of the input has outgrown its share of the memory limit of {}; {}\n"
                  "  hint: raise the limits, or choose a spill folder that has room. The default is TMPDIR",
                  runtime::in_units(memory_->limit()), obstacle.empty() ? "spilling is off" : obstacle),
      "spill");
}

}  // namespace spotweld::io
