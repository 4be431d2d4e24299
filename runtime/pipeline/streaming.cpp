#include "runtime/pipeline/streaming.h"

#include <cstdint>

#include "ir/interpreter/watch.h"

namespace spotweld::runtime {

ir::Value run_stream(StreamSource& source, Sink& sink, const Memory& memory, const ir::Evaluator& evaluator) {
  for (std::int64_t batch = 0; source.fetch(memory); ++batch) {
    sink.consume({batch, batch + 1}, source.evaluate(evaluator));
    source.release();
    ir::poll();
  }
  return sink.finish();
}

}  // namespace spotweld::runtime
