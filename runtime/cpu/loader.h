#pragma once

#include <memory>
#include <string>

#include "compiler/kernel/ir/abi.h"

namespace spotweld::runtime::cpu {

/// An object file, linked into this process by ORC. Its code is freed with it.
class MachineCode {
 public:
  /// If it was generated with a `symbol`, that is made known to `perf` and `gdb`, and the code is never
  /// freed.
  MachineCode(const std::string& object, const std::string& symbol);
  MachineCode(const MachineCode&) = delete;
  MachineCode& operator=(const MachineCode&) = delete;
  ~MachineCode();

  [[nodiscard]] compiler::kernel::Entry entry() const { return entry_; }
  /// About how much memory it holds.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  class Session;
  std::unique_ptr<Session> session_;
  compiler::kernel::Entry entry_ = nullptr;
  std::int64_t bytes_;
  bool is_announced_;
};

}  // namespace spotweld::runtime::cpu
