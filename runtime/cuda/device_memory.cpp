#include "runtime/cuda/device_memory.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <string>

#include <fmt/format.h>

#include <spotweld/error.h>

#include "runtime/memory/buffer_pool.h"

namespace spotweld::runtime::cuda {
namespace {

constexpr std::int64_t kWord = 8;
constexpr std::int64_t kSlack = std::int64_t{64} << 20;

void free_buffer(const Gpu& gpu, Buffer buffer) noexcept {
  gpu.context().attempt(&Driver::free, device_address(buffer.address));
}

}  // namespace

class DeviceMemory::Pool {
 public:
  Pool(const Gpu& gpu, std::int64_t limit) : gpu_(gpu), limit_(limit) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { keep_at_most(0); }

  Buffer take(std::int64_t size) {
    const std::lock_guard lock(mutex_);
    Buffer buffer = kept_.take(size);
    if (buffer.address == nullptr) buffer = from_driver(size);
    lent_ += buffer.size;
    most_lent_ = std::max(most_lent_, lent_);
    return buffer;
  }

  void give_back(Buffer buffer) noexcept {
    const std::lock_guard lock(mutex_);
    lent_ -= buffer.size;
    if (!kept_.keep(buffer)) free_buffer(gpu_, buffer);
  }

  std::int64_t available() {
    std::size_t free = 0;
    std::size_t total = 0;
    const std::lock_guard lock(mutex_);
    gpu_.context().call(&Driver::free_and_total, &free, &total);
    const std::int64_t room = static_cast<std::int64_t>(free) + kept_.bytes();
    return limit_ == 0 ? room : std::min(room, limit_ - lent_);
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    keep_at_most(0);
    most_lent_ = lent_;
  }

 private:
  Buffer from_driver(std::int64_t size) {
    if (limit_ != 0) {
      if (size > limit_ - lent_) {
        refuse(fmt::format("{} more bytes on GPU {}, beside the {} in use, would pass the memory limit of {}",
                           size, gpu_.number(), lent_, limit_));
      }
      keep_at_most(limit_ - lent_ - size);
    }
    keep_at_most(2 * std::max(most_lent_, lent_ + size) + kSlack - lent_ - size);
    DeviceAddress address = 0;
    Status status = gpu_.context().attempt(&Driver::allocate, &address, size);
    if (status == kOutOfMemory && kept_.bytes() != 0) {
      keep_at_most(0);
      status = gpu_.context().attempt(&Driver::allocate, &address, size);
    }
    if (status == kOutOfMemory) {
      refuse(fmt::format(
          "GPU {} has no {} more bytes to give, beside the {} in use, {}", gpu_.number(), size, lent_,
          limit_ == 0 ? "with no memory limit" : fmt::format("under a memory limit of {}", limit_)));
    }
    gpu_.context().check("cuMemAlloc_v2", status);
    return {std::bit_cast<std::byte*>(address), size};
  }

  void keep_at_most(std::int64_t bytes) {
    while (kept_.bytes() > bytes) free_buffer(gpu_, kept_.take_largest());
  }

  [[noreturn]] static void refuse(const std::string& message) {
    throw Error(ErrorCode::out_of_memory, "allocate", message);
  }

  const Gpu& gpu_;
  std::int64_t limit_;
  std::mutex mutex_;
  KeptBuffers kept_;
  std::int64_t lent_ = 0;
  std::int64_t most_lent_ = 0;
};

DeviceMemory::DeviceMemory(const Gpu& gpu, std::int64_t limit)
    : gpu_(&gpu), pool_(std::make_shared<Pool>(gpu, limit)) {}

Bytes DeviceMemory::allocate(std::int64_t count, std::int64_t size) const {
  const std::int64_t words = std::max<std::int64_t>((element_count(count, size) + kWord - 1) / kWord, 1);
  const Buffer buffer = pool_->take(words * kWord);
  return {buffer.address, [gpu = gpu_, owner = std::weak_ptr(pool_), buffer](std::byte* /*address*/) {
            if (const std::shared_ptr<Pool> pool = owner.lock()) {
              pool->give_back(buffer);
            } else {
              free_buffer(*gpu, buffer);
            }
          }};
}

ir::Chunk DeviceMemory::allocate(const Type& element, std::int64_t length) const {
  return result_columns(element, length, gpu_, [&](std::int64_t size) { return allocate(length, size); });
}

void DeviceMemory::trim() const { pool_->trim(); }

std::int64_t DeviceMemory::available() const { return pool_->available(); }

}  // namespace spotweld::runtime::cuda
