#pragma once

#include <string>

#include "compiler/kernel/ir/kernel.h"

namespace spotweld::compiler::cuda {

struct KernelSource {
  std::string text;                ///< CUDA C++ that includes nothing. It holds no text of the user's.
  std::size_t argument_words = 0;  ///< Up to the last that it reads.
  bool uses_scratch = false;
};

/// The kernel must call no function of the host's.
KernelSource emit(kernel::Kernel kernel);

/// A source's text, with leave to take all the registers that so many blocks on a multiprocessor can have.
std::string with_blocks_at_once(std::string text, int blocks);

}  // namespace spotweld::compiler::cuda
