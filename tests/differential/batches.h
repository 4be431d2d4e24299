#pragma once

#include "tests/differential/referee.h"

namespace spotweld::testing {

/// Takes a sample's longest vectors for the columns of a batch, and its other arguments for constants. Holds
/// against the oracle the program on that batch, on a selection, and as an aggregate of merged parts.
Verdict judge_in_batches(const Sample& sample, const Setup& setup);

}  // namespace spotweld::testing
