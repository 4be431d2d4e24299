#pragma once

// Text in, text out.

#include <string>
#include <vector>

#include "compiler/passes/pipeline.h"
#include "tests/support/programs.h"

namespace spotweld::testing {

inline ir::Lambda optimized(const std::string& text) { return compiler::optimize(ir::parse(text)); }

inline ir::Lambda after(const std::string& pass, const std::string& text) {
  return compiler::optimize(ir::parse(text), std::vector{pass});
}

/// How often `part` stands in the optimised program.
inline int count_in(const std::string& text, const std::string& part) {
  return occurrences(to_text(optimized(text)), part);
}

inline int loops(const std::string& text) { return count_in(text, "for("); }

inline std::string plan_of(const std::string& text, const compiler::PassSelection& passes = {}) {
  return runtime::Engine({.device = Device::interpreter, .passes = passes})
      .explain(ir::parse(text), Stage::plan);
}

inline int parallel_loops(const std::string& text) { return occurrences(plan_of(text), "parallel for"); }

}  // namespace spotweld::testing
