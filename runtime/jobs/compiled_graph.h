#pragma once

#include <vector>

#include "runtime/engine/engine.h"

namespace spotweld::jobs {

/// A graph with parameters, which is planned once and run many times. It borrows its engine.
class CompiledGraph {
 public:
  CompiledGraph(runtime::Engine& engine, const ir::Exprs& parameters, const ir::Expr& graph)
      : engine_(&engine),
        bound_(ir::bind_graph(graph, parameters)),
        prepared_(engine.prepare(bound_, engine.options().passes)) {}

  [[nodiscard]] const Type& type() const { return bound_.program.body.type(); }

  /// The arguments must have the parameters' types. The result is on the host.
  [[nodiscard]] ir::Value run(std::vector<ir::Value> arguments) const {
    arguments.insert(arguments.end(), bound_.inputs.begin(), bound_.inputs.end());
    return engine_->run(prepared_, arguments);
  }

 private:
  runtime::Engine* engine_;
  ir::BoundGraph bound_;
  runtime::Prepared prepared_;
};

}  // namespace spotweld::jobs
