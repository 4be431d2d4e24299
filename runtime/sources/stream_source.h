#pragma once

#include "ir/data/source.h"
#include "runtime/memory/memory.h"

namespace spotweld::runtime {

/// An input that comes once, a batch at a time. `run_stream` in runtime/pipeline feeds it to a sink.
class StreamSource {
 public:
  StreamSource() = default;
  StreamSource(const StreamSource&) = delete;
  StreamSource& operator=(const StreamSource&) = delete;
  virtual ~StreamSource() = default;

  /// Makes it hold a batch, unless it holds one already. False at the end.
  virtual bool fetch(const Memory& memory) = 0;
  /// What its graph makes of that batch.
  virtual ir::Value evaluate(const ir::Evaluator& evaluator) = 0;
  /// Lets go of the batch, whose output a sink now has.
  virtual void release() = 0;
};

}  // namespace spotweld::runtime
