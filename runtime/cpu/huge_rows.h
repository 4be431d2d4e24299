#pragma once

// A row that holds much of a loop's work would leave the other threads idle. So the loop's body runs for it
// as a program of its own, whose loops are parallel.

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime::cpu {

/// Whether the loop's rows can run so, and would gain.
bool can_split_rows(const compiler::LoopStep& step);

/// What one iteration gives each of the loop's builders, were they new. `arguments` are the captures, the
/// row's index, and its element of each stored input.
ir::Value::Fields run_huge_row(Backend& backend, const compiler::LoopStep& step,
                               std::span<const ir::Value> arguments);

}  // namespace spotweld::runtime::cpu
