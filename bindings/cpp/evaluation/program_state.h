#pragma once

#include <spotweld/context.h>

#include "runtime/engine/engine.h"

namespace spotweld {

struct [[gnu::visibility("hidden")]] Program::State {
  State(const Context& owner, ir::BoundGraph bound, bool is_single);

  /// `given` as the parameter of that position takes it. Throws if it has another type.
  [[nodiscard]] ir::Value argument(std::size_t position, const Value& given) const;

  std::shared_ptr<runtime::Engine> engine;
  runtime::Prepared prepared;
  std::vector<ir::Value> inputs;  ///< The data in the graph, which follows the caller's arguments.
  bool has_one_output = false;    ///< Otherwise the program gives a struct of its outputs.
  std::vector<Parameter> parameters;
  std::vector<Type> output_types;
};

}  // namespace spotweld
