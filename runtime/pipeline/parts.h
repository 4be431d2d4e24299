#pragma once

// Handing out a vector in parts, as it is made.

#include <functional>

#include "runtime/pipeline/backend.h"

namespace spotweld::runtime {

struct PartSink {
  std::int64_t length;  ///< Of every part but the last.
  std::function<void(const ir::Vector&)> consume;
};

/// Runs a program that gives a vector. If that comes from a source or from the program's last loop, a batch
/// of it at a time is in memory. Each part is packed, and on the host.
void run_in_parts(Backend& backend, const Executable& executable, std::span<const ir::Value> arguments,
                  const PartSink& sink);

}  // namespace spotweld::runtime
