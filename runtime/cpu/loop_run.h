#pragma once

#include <algorithm>

#include "runtime/cpu/kernel_cache.h"
#include "runtime/sources/sliding.h"

namespace spotweld::runtime::cpu {

/// The values that a step captures, held for as long as it runs, and their words.
struct Captured {
  std::vector<ir::Value> values;
  Arguments arguments;
  std::vector<std::size_t> first_words;  ///< Of each value, if any slides.

  /// Those that slide stay in their sources.
  Captured(const compiler::Captures& captures, Frame& frame, Backend& backend,
           std::span<const SlidingReads::Read> sliding = {}) {
    for (std::size_t i = 0; i < captures.values.size(); ++i) {
      const ir::Expr& variable = captures.values[i];
      const Type& type = captures.variables[i].type();
      // Written back, so that a chunked vector is copied once however many steps look into it.
      ir::Value& value = frame.values.at(variable);
      if (std::ranges::find(sliding, i, &SlidingReads::Read::capture) == sliding.end())
        value = backend.join(value, type);
      if (!sliding.empty()) first_words.push_back(arguments.words.size());
      arguments.add(values.emplace_back(value), type);
    }
  }
};

/// Runs some of a parallel loop's rows, in blocks, and gives the output of each of its targets.
ir::Value run_loop(Backend& backend, KernelCache& kernels, const compiler::LoopStep& step, Frame& frame,
                   Rows rows);

}  // namespace spotweld::runtime::cpu
