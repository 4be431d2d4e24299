#pragma once

#include <spotweld/batch.h>

#include "runtime/batch/aggregator.h"
#include "runtime/io/arrow/reading.h"
#include "runtime/io/arrow/writing.h"

namespace spotweld {

struct BatchProgram::State {
  arrow::Field record;  ///< It may have more columns than are read.
  arrow::Reader reader;
  Type result;  ///< A vector.
  arrow::Writing writing;
  std::shared_ptr<const runtime::BatchPlans> plans;
};

struct AggregateState::State : runtime::PartialState {
  using PartialState::PartialState;
};

}  // namespace spotweld
