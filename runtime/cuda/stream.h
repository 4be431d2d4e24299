#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "runtime/cuda/gpu.h"

namespace spotweld::runtime::cuda {

/// The one kernel of a cubin or of PTX text, loaded on one GPU.
class Module {
 public:
  Module(const Gpu& gpu, const std::string& image, const std::string& kernel_name);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// The size of its image.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  friend class Stream;

  const PrimaryContext& context_;
  std::int64_t bytes_;
  Handle module_ = nullptr;
  Handle kernel_ = nullptr;
};

/// One thread's use of one of a GPU's streams, on which work runs in order. It ends by waiting, so memory
/// that outlives it is never freed under the GPU's hands. Its work begins after that of the legacy default
/// stream, and may overlap that of other `Stream`s.
class Stream {
 public:
  explicit Stream(const Gpu& gpu);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// From the host, through pinned buffers that take turns. `from` is free again when it returns. Small
  /// writes that follow each other in the GPU's memory travel together.
  void write(std::byte* to, const std::byte* from, std::size_t bytes);
  /// To the host, likewise. It waits.
  void read(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Within the GPU.
  void copy(std::byte* to, const std::byte* from, std::size_t bytes);
  void fill(std::byte* to, std::uint8_t value, std::size_t bytes);
  /// The kernel's one parameter is a struct of `words`.
  void launch(const Module& module, std::int64_t blocks, int threads, std::span<const std::uint64_t> words);
  /// Throws if any of the work has failed.
  void wait();

 private:
  /// Bytes that lie in a pinned buffer, and that the driver has not been told of.
  struct Write {
    DeviceAddress to = 0;
    std::byte* from = nullptr;
    std::size_t bytes = 0;
  };

  /// The driver's stream, with all earlier work on it.
  Handle ready();
  void flush();
  void become_idle();
  [[nodiscard]] bool can_extend_write(DeviceAddress to) const;
  void begin_write(DeviceAddress to);
  const Channel::Staging& staging(std::size_t turn);

  template <class Function, class... Arguments>
  void enqueue(Function Driver::* function, Arguments... arguments) {
    context_.call(function, arguments..., ready());
  }

  template <class Function, class... Arguments>
  void* made_by(Function Driver::* function, Arguments... arguments) const {
    void* made = nullptr;
    context_.call(function, &made, arguments...);
    return made;
  }

  const PrimaryContext& context_;
  Channels& channels_;
  Channels::Loan channel_;
  int exceptions_;
  bool is_busy_ = false;
  std::size_t turn_ = 0;    ///< The pinned buffer that writes go to.
  std::size_t staged_ = 0;  ///< How much of it they have taken.
  Write pending_;
};

}  // namespace spotweld::runtime::cuda
