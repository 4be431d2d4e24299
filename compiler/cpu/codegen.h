#pragma once

#include <cstdint>
#include <string>

#include "compiler/cpu/target.h"
#include "compiler/kernel/ir/kernel.h"

namespace spotweld::compiler::cpu {

enum class Output : std::uint8_t { llvm, assembly, object };

/// The name of the one function that the code defines, unless it is given a `symbol`.
inline constexpr const char* kEntryName = "spotweld_kernel";

/// Optimised LLVM IR or assembly as text, or the bytes of an object file. With a `symbol`, it also has unwind
/// tables and a frame pointer. Any thread may call it.
std::string generate(const kernel::Kernel& kernel, const Target& target, Output output,
                     const std::string& symbol = {});

/// An object file of scalar code, in about a quarter of the time. The kernel must ignore its lane count.
std::string generate_baseline(const kernel::Kernel& kernel, const Target& target);

}  // namespace spotweld::compiler::cpu
