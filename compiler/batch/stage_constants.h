#pragma once

#include "compiler/passes/pipeline.h"

namespace spotweld::compiler {

/// A program over batches, in two parts. Neither has labels, or proofs of bounds, which would not survive
/// being moved.
struct Staged {
  /// Takes the constant arguments, and gives a struct of all that `rest` needs of them.
  ir::Lambda prelude;
  /// Takes the columns, and then each field of that struct.
  ir::Lambda rest;
};

/// Optimises a program whose first parameters are `columns` of a batch, and whose others are the same for
/// every batch. Moves what reads no column, and runs whatever the rows are, to the prelude.
Staged stage_constants(const ir::Lambda& program, std::size_t columns, const PassSelection& passes);

}  // namespace spotweld::compiler
