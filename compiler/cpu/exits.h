#pragma once

#include <cstdint>
#include <functional>

#include "compiler/cpu/instructions.h"
#include "compiler/kernel/ir/kernel.h"

namespace spotweld::compiler::cpu {

/// The ways in which a kernel ends early: it fails, or the host wants it to stop. It asks the host only when
/// its loops have used up a store of rounds, its fuel.
class Exits {
 public:
  /// `code` must be at the start of the kernel, and `task` is its argument of that name.
  Exits(Instructions& code, llvm::Value* task);

  void leave_if(llvm::Value* condition, std::int32_t status);
  /// Pays for one round, and asks if that was the last.
  void poll();
  /// Pays for a loop that has ended. Gives the fuel that is left.
  llvm::Value* spend(llvm::Value* rounds);

 private:
  /// `body` must end its block, and is given the one that follows.
  void seldom(llvm::Value* condition, const char* name, const std::function<void(llvm::BasicBlock*)>& body);

  Instructions& code_;
  llvm::Value* task_;
  llvm::AllocaInst* fuel_;
};

/// Any other loop is one pass over memory, and is paid for when it ends.
bool polls_each_round(const kernel::Statement& loop);

}  // namespace spotweld::compiler::cpu
