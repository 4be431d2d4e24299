#pragma once

#include "runtime/cuda/device.h"

namespace spotweld::runtime::cuda {

/// What one run of a parallel loop takes, or of some of its rows.
struct LoopOperands {
  std::vector<ir::Value> captures;
  std::vector<ir::Vector> inputs;   ///< The stored ones, from row `first` on.
  std::vector<ir::Value> operands;  ///< For each target.
  std::int64_t first = 0;
  std::int64_t length = 0;

  /// `fetch` gives the value of a capture or an input.
  LoopOperands(const compiler::LoopStep& step, Frame& frame,
               const std::function<ir::Value(const ir::Expr&)>& fetch);

  /// Of these rows, those that are numbered so, from 0.
  [[nodiscard]] LoopOperands part(Rows rows) const;
};

/// The captures and the inputs must have been joined on `device`.
ir::Value run_loop(DeviceBackend& device, const compiler::LoopStep& step, const Frame& frame,
                   const LoopOperands& operands);
/// The same, but only the captures must have been.
ir::Value upload_and_run(DeviceBackend& device, const compiler::LoopStep& step, const Frame& frame,
                         LoopOperands operands);

}  // namespace spotweld::runtime::cuda
