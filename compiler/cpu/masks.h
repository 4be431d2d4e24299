#pragma once

namespace llvm {
class Function;
}

namespace spotweld::compiler::cpu {

/// For CPUs with no mask registers: keeps each mask as lanes of all ones or all zeros, as wide as the values
/// that it comes from and chooses between. LLVM alone packs masks into 16-bit lanes, and unpacks them at each
/// use. It must be the last pass, since others would undo it.
void widen_masks(llvm::Function& function);

}  // namespace spotweld::compiler::cpu
