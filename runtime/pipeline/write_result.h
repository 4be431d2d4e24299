#pragma once

#include "runtime/pipeline/writer_sink.h"

namespace spotweld::runtime {

/// Runs a program that gives a vector, with `writer` as the sink of its last pipeline. If the vector comes
/// from a source or from the program's last loop, only a block of it at a time is in memory.
void write_result(Backend& backend, const Executable& executable, std::span<const ir::Value> arguments,
                  const PartWriter& writer);

}  // namespace spotweld::runtime
