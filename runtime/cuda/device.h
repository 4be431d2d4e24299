#pragma once

#include "runtime/cuda/launcher.h"

namespace spotweld::runtime::cuda {

/// The back end of one GPU. It takes values from anywhere, runs each step whole, and leaves what it makes in
/// the GPU's memory. No step may call the host.
class DeviceBackend : public Backend {
 public:
  /// `cpu` packs what the host holds. It and `compiler` must outlive this.
  DeviceBackend(const Gpu& gpu, const Nvrtc& compiler, std::int64_t memory_limit, Backend& cpu);

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }
  [[nodiscard]] const DeviceMemory& memory() const { return memory_; }
  [[nodiscard]] Launcher& launcher() { return launcher_; }
  [[nodiscard]] Backend& cpu() const { return cpu_; }

  ir::Value run_step(const compiler::TaskStep& step, Frame& frame) override;
  ir::Value run_step(const compiler::LoopStep& step, Frame& frame) override;
  ir::Value run_rows(const compiler::LoopStep& step, Frame& frame, Rows rows) override;

  /// As kernels need it: in this GPU's memory too, and aligned.
  ir::Value join(const ir::Value& value, const Type& type) override;
  [[nodiscard]] std::int64_t partition_bits() const override { return kPartitionBits; }
  ir::Vector hash_table(const ir::Vector& keys, const Type& key) override;

  /// One thread is slow.
  static constexpr std::int64_t kPartitionBits = 2;

 private:
  /// The joined value of a variable of the plan, which is copied once however many steps read it.
  const ir::Value& copy_of(const ir::Expr& variable, Frame& frame);

  const Gpu& gpu_;
  DeviceMemory memory_;
  Launcher launcher_;
  Backend& cpu_;
};

}  // namespace spotweld::runtime::cuda
