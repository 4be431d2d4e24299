#include <algorithm>

#include <fmt/format.h>

#include <spotweld/context.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/evaluation/delivering.h"
#include "bindings/cpp/evaluation/output_buffers.h"
#include "bindings/cpp/evaluation/program_state.h"
#include "ir/core/build.h"
#include "ir/interpreter/watch.h"
#include "ir/text/parse.h"
#include "runtime/cuda/gpu.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
using runtime::Delivery;
using runtime::Engine;

namespace {

Engine& engine_of(const std::shared_ptr<void>& engine) { return *static_cast<Engine*>(engine.get()); }

}  // namespace

Context::Context(Options options) : engine_(std::make_shared<Engine>(std::move(options))) {}

const Options& Context::options() const { return engine_of(engine_).options(); }
Statistics Context::statistics() const { return engine_of(engine_).statistics(); }

std::vector<Value> Context::evaluate(const EvaluateOptions& call, const std::vector<AnyLazy>& values) const {
  const ir::Watch watch(call.control);
  // One value goes as it is, so that its plan is the one that `explain` shows.
  const ir::Expr graph = values.size() == 1 ? unwrap(values[0]) : ir::tuple(unwrap(values));
  const ir::Value result =
      engine_of(engine_).evaluate(graph, call.passes, call.profile, detail::delivering_for(call));
  return values.size() == 1 ? std::vector{wrap(result, graph.type())}
                            : detail::wrap_fields(result, graph.type());
}

std::int64_t Context::evaluate_into(const AnyLazy& vector, std::span<const OutputBuffer> buffers,
                                    const EvaluateOptions& call) const {
  const ir::Watch watch(call.control);
  detail::BufferFiller filler(vector.type());
  const ir::Value result = engine_of(engine_).evaluate(unwrap(vector), call.passes, call.profile,
                                                       {Delivery::host, filler.offer(buffers)});
  return filler.fill(result.vector().chunks()[0], buffers);
}

Value Context::view_on_gpu(ScalarKind kind, const void* address, std::int64_t length, std::int64_t stride,
                           std::shared_ptr<const void> owner) const {
  const Value view = Value::view(kind, address, length, stride, std::move(owner));
  if (length == 0) return view;
  ir::Chunk chunk = unwrap(view).vector().chunks()[0];
  const runtime::cuda::Gpu& gpu = runtime::cuda::Gpu::holding(options().gpu, address);
  std::int64_t reach = 0;
  const std::uint64_t first = chunk.column.address();
  if (__builtin_mul_overflow(length - 1, stride, &reach) ||
      !gpu.holds(first + std::min<std::int64_t>(reach, 0)) ||
      !gpu.holds(first + std::max<std::int64_t>(reach, 0) + size_of(kind) - 1)) {
    throw Error(ErrorCode::invalid_value, "view_on_gpu",
                fmt::format("{} elements, {} bytes apart from address {}, reach outside the memory of GPU {}",
                            length, stride, address, gpu.number()));
  }
  chunk.column.space = &gpu;
  return wrap(ir::Vector(std::move(chunk)), view.type());
}

Program Context::compile(const std::vector<AnyLazy>& parameters, const std::vector<AnyLazy>& outputs) const {
  const ir::Exprs variables = unwrap(parameters);
  for (const ir::Expr& variable : variables) {
    if (variable.as<ir::Variable>() != nullptr) continue;
    throw Error(ErrorCode::invalid_program, "compile", "each parameter must come straight from parameter()");
  }
  return Program(std::make_shared<const Program::State>(
      *this, ir::bind_graph(ir::tuple(unwrap(outputs)), variables), false));
}

Program Context::compile(std::string_view text) const {
  return Program(std::make_shared<const Program::State>(*this, ir::lift_inputs(ir::parse(text)), true));
}

std::string Context::explain(const AnyLazy& value, Stage stage) const {
  return engine_of(engine_).explain(ir::bind_graph(unwrap(value), ir::parameters_of(unwrap(value))).program,
                                    stage);
}

ir::RunTasks detail::tasks_of(const Context& context) { return Access::engine(context).tasks(); }

ir::Value detail::evaluate_by_default(const ir::Expr& graph) {
  return Access::engine(default_context()).evaluate(graph);
}

const Context& default_context() {
  // Never destroyed, since other threads and other static objects may use it while the process ends.
  static const auto* const kDefault = new Context();
  return *kDefault;
}

std::string_view version() { return SPOTWELD_VERSION; }

}  // namespace spotweld
