#pragma once

#include <spotweld/batch.h>

#include "runtime/batch/aggregator.h"
#include "runtime/io/arrow/reading.h"
#include "runtime/io/arrow/writing.h"

namespace spotweld {

struct BatchProgram::State {
  std::int64_t column_count;  ///< Of the record batch, which may have more than are read.
  arrow::Reader reader;
  Type result;  ///< A vector.
  arrow::Writing writing;
  std::shared_ptr<const runtime::BatchPlans> plans;
};

struct AggregateState::State : runtime::PartialState {
  using PartialState::PartialState;
};

}  // namespace spotweld
