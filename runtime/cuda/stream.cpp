#include "runtime/cuda/stream.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <limits>
#include <utility>

#include "ir/core/error.h"

namespace spotweld::runtime::cuda {
namespace {

constexpr std::size_t kStagingBytes = std::size_t{4} << 20;
// From here on, a copy gains more by starting at once than by waiting for company.
constexpr std::size_t kLargeWrite = std::size_t{256} << 10;
constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kAllocationAlignment = 256;

}  // namespace

Module::Module(const Gpu& gpu, const std::string& image, const std::string& kernel_name)
    : context_(gpu.context()), bytes_(std::ssize(image)) {
  context_.call(&Driver::load_module, &module_, image.c_str());
  try {
    context_.call(&Driver::find_kernel, &kernel_, module_, kernel_name.c_str());
  } catch (...) {
    context_.attempt(&Driver::unload_module, module_);
    throw;
  }
}

Module::~Module() { context_.attempt(&Driver::unload_module, module_); }

Stream::Stream(const Gpu& gpu)
    : context_(gpu.context()),
      channels_(gpu.channels()),
      channel_(channels_.take()),
      exceptions_(std::uncaught_exceptions()) {}

Stream::~Stream() {
  // In an unwinding, nothing will read what is pending, and its place may have been freed.
  if (pending_.bytes != 0 && std::uncaught_exceptions() == exceptions_)
    context_.attempt(&Driver::write, pending_.to, pending_.from, pending_.bytes, channel_->stream);
  if (is_busy_) context_.attempt(&Driver::await_stream, channel_->stream);
  channels_.give_back(channel_);
}

void Stream::write(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const DeviceAddress target = device_address(to) + done;
    if (!can_extend_write(target)) begin_write(target);
    const std::size_t piece = std::min(bytes - done, kStagingBytes - staged_);
    std::memcpy(pending_.from + pending_.bytes, from + done, piece);
    pending_.bytes += piece;
    staged_ += piece;
    done += piece;
    if (pending_.bytes >= kLargeWrite) flush();
  }
}

void Stream::read(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes == 0) return;
  const std::size_t pieces = (bytes - 1) / kStagingBytes + 1;
  const auto size_of_piece = [&](std::size_t piece) {
    return std::min(kStagingBytes, bytes - piece * kStagingBytes);
  };
  // The stream's order keeps these copies behind the writes that used the same buffers.
  const auto request = [&](std::size_t piece) {
    const Channel::Staging& buffer = staging(piece % 2);
    enqueue(&Driver::read, buffer.pinned, device_address(from) + piece * kStagingBytes, size_of_piece(piece));
    enqueue(&Driver::record_event, buffer.idle);
  };
  request(0);
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    if (piece + 1 < pieces) request(piece + 1);
    const Channel::Staging& buffer = staging(piece % 2);
    context_.call(&Driver::await_event, buffer.idle);
    std::memcpy(to + piece * kStagingBytes, buffer.pinned, size_of_piece(piece));
  }
  become_idle();
}

void Stream::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes != 0) enqueue(&Driver::copy, device_address(to), device_address(from), bytes);
}

void Stream::fill(std::byte* to, std::uint8_t value, std::size_t bytes) {
  if (bytes != 0) enqueue(&Driver::fill, device_address(to), value, bytes);
}

void Stream::launch(const Module& module, std::int64_t blocks, int threads,
                    std::span<const std::uint64_t> words) {
  ensure(&module.context_ == &context_, "a launch of another GPU's kernel");
  ensure(blocks >= 0 && blocks <= std::numeric_limits<std::int32_t>::max(), "a grid of an impossible size");
  if (blocks == 0) return;
  void* argument = const_cast<std::uint64_t*>(words.data());
  context_.call(&Driver::launch, module.kernel_, blocks, 1, 1, threads, 1, 1, 0, ready(), &argument, nullptr);
}

void Stream::wait() {
  if (is_busy_) context_.call(&Driver::await_stream, ready());
  become_idle();
}

Handle Stream::ready() {
  if (channel_->stream == nullptr) channel_->stream = made_by(&Driver::create_stream, kBlockingStream);
  is_busy_ = true;
  flush();
  return channel_->stream;
}

void Stream::flush() {
  const Write write = std::exchange(pending_, {});
  if (write.bytes != 0) context_.call(&Driver::write, write.to, write.from, write.bytes, channel_->stream);
}

void Stream::become_idle() {
  is_busy_ = false;
  turn_ = 0;
  staged_ = 0;
}

bool Stream::can_extend_write(DeviceAddress to) const {
  if (pending_.bytes == 0 || pending_.to + pending_.bytes != to || staged_ == kStagingBytes) return false;
  if (to % kAllocationAlignment != 0) return true;
  // Two allocations may touch, and the driver refuses a copy that spans them.
  DeviceAddress start = 0;
  std::size_t size = 0;
  context_.call(&Driver::allocation_around, &start, &size, to);
  return start != to;
}

void Stream::begin_write(DeviceAddress to) {
  Handle stream = ready();
  staged_ = (staged_ + kCacheLine - 1) / kCacheLine * kCacheLine;
  if (staged_ == kStagingBytes) {
    context_.call(&Driver::record_event, staging(turn_).idle, stream);
    context_.call(&Driver::await_event, staging(1 - turn_).idle);
    turn_ = 1 - turn_;
    staged_ = 0;
  }
  pending_ = {to, static_cast<std::byte*>(staging(turn_).pinned) + staged_, 0};
}

const Channel::Staging& Stream::staging(std::size_t turn) {
  Channel::Staging& buffer = channel_->staging[turn];
  if (buffer.idle == nullptr) buffer.idle = made_by(&Driver::create_event, kUntimedEvent);
  if (buffer.pinned == nullptr) buffer.pinned = made_by(&Driver::allocate_pinned, kStagingBytes, 0);
  return buffer;
}

}  // namespace spotweld::runtime::cuda
