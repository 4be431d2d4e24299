#pragma once

// Any program over whole columns, as an aggregate over their batches.
//
// Each loop over the columns whose body needs neither its position nor the result of another such loop runs
// as the batches arrive, into builders that a state keeps. A column that is read in any other way is
// collected. The rest of the program runs at the end.

#include "compiler/batch/batch_inputs.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/plan.h"

namespace spotweld::compiler {

/// The steps of an aggregate's plan. The loops have the same targets, so each resumes the others'
/// state. A state's *contents* are its kernel's output, and then the vector that each `copies` target was
/// given.
///
/// If every builder is a merger, the contents are *totals*: a word for each scalar, which may lie anywhere in
/// memory. Only such a plan has the last three steps. Those two loops and its `kAbsorb` have one `copies`
/// target, which is to be given all of memory, as packed columns that start at the addresses 0, 8, 16 and so
/// on. Their last input is the address of the totals that each row goes to.
enum AggregateStep : std::uint8_t {
  kAddRows,      ///< A loop over the stored columns, which captures `BatchInputs::all`.
  kAddSelected,  ///< The same over the selection.
  kAbsorb,  ///< A loop of one round, which captures the contents of another state. Or a loop over totals.
  kFinish,  ///< A task, which captures the constants and a state's contents.
  kScatterRows,  ///< As `kAddRows`, with totals for each row.
  kScatterSelected,
  kFinishEach,  ///< A task, which captures the constants and a vector of totals, and chains their results.
};

/// `program` is the `rest` of a `Staged`. The targets' operands read only its constants.
Plan make_aggregate_plan(const ir::Lambda& program, const Encoding& encoding, const PassSelection& passes);

}  // namespace spotweld::compiler
