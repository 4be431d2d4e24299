#pragma once

// The quick tier: a kernel as instructions for a small machine with the CPU's lanes. It gives the bits that
// the kernel's machine code would, so either may take up the other's state.

#include <chrono>
#include <functional>
#include <vector>

#include "compiler/cpu/target.h"
#include "compiler/kernel/ir/abi.h"
#include "compiler/kernel/ir/kernel.h"
#include "ir/core/operator_loops.h"

namespace spotweld::runtime::bytecode {

using compiler::kernel::Word;

/// Where a value lies among the machine's registers.
struct Slot {
  std::uint32_t offset = 0;
  std::uint32_t step = 0;  ///< 1 if each lane has a word, and 0 if they share one.
};

struct Instruction;
using Instructions = std::vector<Instruction>;

/// A statement of the kernel IR. `unary` stands for any whose `loop` gives its result.
struct Instruction {
  compiler::kernel::Opcode opcode = compiler::kernel::Opcode::parameter;
  ScalarKind kind = ScalarKind::i64;  ///< Of what it computes, loads or stores.
  std::int32_t attribute = 0;
  Slot result;
  Slot x;
  Slot y;
  Slot z;
  ir::OperatorLoop loop = nullptr;
  /// Of `binary`, which stands for a maths function: a kernel that takes the arguments of a `loop`.
  compiler::kernel::Entry function = nullptr;
  Word identity = 0;  ///< Of the operator that it combines lanes with.
  std::vector<Instructions> blocks;
  std::vector<std::pair<Slot, ScalarKind>> operands;  ///< Of a `compress` or a `call`.
};

struct Bytecode {
  Instructions body;
  std::vector<Word> constants;  ///< The first registers.
  std::size_t registers = 0;
};

/// Gives the machine code of a small kernel, which must outlive the bytecode. Only that has the same bits for
/// a maths function.
using Link = std::function<compiler::kernel::Entry(const compiler::kernel::Kernel&)>;

Bytecode translate(const compiler::kernel::Kernel& kernel, const compiler::cpu::Target& target,
                   const Link& link);

/// The parameters of a `kernel::Entry`.
struct Invocation {
  const Word* arguments;
  Word* state;
  Word* output;
  compiler::kernel::TaskHeader* task;
};

/// Is told about how long the machine has worked since it last said, from its count of instructions.
using Tick = std::function<void(std::chrono::nanoseconds work)>;

/// Does as the kernel's `Entry` would. `registers` is scratch memory. It calls `tick` about five times a
/// millisecond and when it succeeds, and lets through what that throws.
std::int32_t run(const Bytecode& code, const Invocation& invocation, std::vector<Word>& registers,
                 const Tick& tick);

}  // namespace spotweld::runtime::bytecode
