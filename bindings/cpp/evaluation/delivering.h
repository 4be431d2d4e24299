#pragma once

#include <spotweld/program.h>

#include "runtime/engine/engine.h"

namespace spotweld::detail {

inline runtime::Delivering delivering_for(const EvaluateOptions& call) {
  runtime::Delivering delivering(call.keep_on_gpu ? runtime::Delivery::device : runtime::Delivery::host);
  delivering.keeps_chunks = call.keep_chunks;
  return delivering;
}

}  // namespace spotweld::detail
