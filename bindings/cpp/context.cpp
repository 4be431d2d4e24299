#include <algorithm>

#include <fmt/format.h>

#include <spotweld/context.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/field_names.h"
#include "ir/build.h"
#include "ir/text/parse.h"
#include "runtime/cuda/gpu.h"
#include "runtime/graph/bind.h"
#include "runtime/graph/engine.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
using runtime::Delivery;
using runtime::Engine;

namespace {

Engine& engine_of(const std::shared_ptr<void>& engine) { return *static_cast<Engine*>(engine.get()); }

Delivery delivery_of(const EvaluateOptions& call) {
  return call.keep_on_gpu ? Delivery::device : Delivery::host;
}

std::vector<Value> split(const ir::Value& results, const Type& type) {
  std::vector<Value> values;
  values.reserve(type.fields().size());
  for (const Type& field : type.fields()) values.push_back(wrap(results.fields()[values.size()], field));
  return values;
}

}  // namespace

struct Program::State {
  std::shared_ptr<void> engine;
  runtime::Prepared prepared;
  std::vector<ir::Value> inputs;  ///< The data in the graph, which follows the caller's arguments.
  bool has_one_output = false;    ///< Otherwise the program gives a struct of its outputs.
  std::vector<Parameter> parameters;
  std::vector<Type> output_types;

  State(std::shared_ptr<void> owner, runtime::BoundGraph bound, bool is_single)
      : engine(std::move(owner)),
        prepared(engine_of(engine).prepare(bound.program)),
        inputs(std::move(bound.inputs)),
        has_one_output(is_single) {
    for (const ir::Expr& parameter :
         std::span(bound.program.parameters).first(bound.program.parameters.size() - inputs.size())) {
      parameters.push_back({parameter.as<ir::Variable>()->name, parameter.type()});
    }
    const Type& result = bound.program.body.type();
    output_types = has_one_output ? std::vector{result} : result.fields();
  }
};

const std::vector<Program::Parameter>& Program::parameters() const { return state_->parameters; }
const std::vector<Type>& Program::output_types() const { return state_->output_types; }

std::vector<Value> Program::run(std::span<const Value> arguments, Profile* profile) const {
  return run({.profile = profile}, arguments);
}

std::vector<Value> Program::run(const EvaluateOptions& call, std::span<const Value> arguments) const {
  if (call.passes)
    throw Error(ErrorCode::invalid_value, "program", "it is planned already, with the passes of its context");
  runtime::Profiler profiler(call.profile);
  if (arguments.size() != parameters().size()) {
    ir::type_error("program",
                   fmt::format("takes {} argument(s), not {}", parameters().size(), arguments.size()));
  }
  std::vector<ir::Value> values;
  values.reserve(arguments.size() + state_->inputs.size());
  for (const auto& [name, type] : parameters()) {
    const Value& given = arguments[values.size()];
    const Value argument = detail::with_names_of(type, type.is_nullable() ? Value::nullable(given) : given);
    if (argument.type() != type) {
      ir::type_error("program", fmt::format("'{}' is {}, but was given {}", name, type.to_string(),
                                            given.type().to_string()));
    }
    values.push_back(unwrap(argument));
  }
  values.insert(values.end(), state_->inputs.begin(), state_->inputs.end());
  profiler.end_phase(&Profile::encode_seconds);
  const ir::Value result =
      engine_of(state_->engine).run(state_->prepared, values, profiler, delivery_of(call));
  const Type& type = state_->prepared.program.body.type();
  return state_->has_one_output ? std::vector{wrap(result, type)} : split(result, type);
}

std::string Program::explain(Stage stage) const {
  return engine_of(state_->engine).explain(state_->prepared.program, stage);
}

Value Program::resolve(const AnyLazy& argument) const {
  if (auto data = detail::held_data(argument)) return *data;
  return wrap(engine_of(state_->engine).evaluate(unwrap(argument), {}, nullptr, Delivery::device),
              argument.type());
}

Value Program::adapt(const Value& number, std::size_t position) const {
  if (position >= parameters().size()) return number;
  const Type& type = parameters()[position].type.non_null();
  return type.is_scalar() ? detail::convert_number("program", number, type.scalar()) : number;
}

Context::Context(Options options) : engine_(std::make_shared<Engine>(std::move(options))) {}

const Options& Context::options() const { return engine_of(engine_).options(); }
Statistics Context::statistics() const { return engine_of(engine_).statistics(); }

std::vector<Value> Context::evaluate(const EvaluateOptions& call, const std::vector<AnyLazy>& values) const {
  // One value goes as it is, so that its plan is the one that `explain` shows.
  const ir::Expr graph = values.size() == 1 ? unwrap(values[0]) : ir::tuple(unwrap(values));
  const ir::Value result = engine_of(engine_).evaluate(graph, call.passes, call.profile, delivery_of(call));
  return values.size() == 1 ? std::vector{wrap(result, graph.type())} : split(result, graph.type());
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
      engine_, runtime::bind_graph(ir::tuple(unwrap(outputs)), variables), false));
}

Program Context::compile(std::string_view text) const {
  return Program(
      std::make_shared<const Program::State>(engine_, runtime::BoundGraph{ir::parse(text), {}}, true));
}

std::string Context::explain(const AnyLazy& value, Stage stage) const {
  return engine_of(engine_).explain(
      runtime::bind_graph(unwrap(value), runtime::parameters_of(unwrap(value))).program, stage);
}

ir::RunTasks detail::tasks_of(const Context& context) { return Access::engine(context).tasks(); }

const Context& default_context() {
  // Never destroyed, since other threads and other static objects may use it while the process ends.
  static const auto* const kDefault = new Context();
  return *kDefault;
}

std::string_view version() { return SPOTWELD_VERSION; }

}  // namespace spotweld
