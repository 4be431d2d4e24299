#pragma once

#include "runtime/pipeline/sink.h"
#include "runtime/sources/stream_source.h"

namespace spotweld::runtime {

/// Gives `sink` the output of each batch that is left, in order and on this thread, and then finishes it. A
/// batch counts as one row. If this throws, the source still holds the batch that the sink has not taken.
ir::Value run_stream(StreamSource& source, Sink& sink, const Memory& memory, const ir::Evaluator& evaluator);

}  // namespace spotweld::runtime
