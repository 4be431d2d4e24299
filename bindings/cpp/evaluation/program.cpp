#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/evaluation/delivering.h"
#include "bindings/cpp/evaluation/program_state.h"
#include "bindings/cpp/field_names.h"
#include "bindings/cpp/operands.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/data/leaves.h"
#include "ir/interpreter/watch.h"
#include "ir/ops/scalar/coercion.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;

namespace {

void expect_count(std::size_t parameters, std::size_t arguments) {
  if (arguments != parameters)
    ir::type_error("program", fmt::format("takes {} argument(s), not {}", parameters, arguments));
}

[[noreturn]] void refuse_argument(const std::string& name, const Type& wanted, const Type& given) {
  ir::type_error("program",
                 fmt::format("'{}' is {}, but was given {}", name, wanted.to_string(), given.to_string()));
}

// In a graph, a node that stands twice is one value, and a builder may be used only once.
ir::Expr with_own_builders(const ir::Expr& expr) {
  if (is_atom(expr)) return expr;
  const ir::Expr copy = map_children(expr, with_own_builders);
  return copy.as<ir::NewBuilder>() != nullptr ? make(*copy.as<ir::NewBuilder>()) : copy;
}

}  // namespace

ir::Expr detail::applied(const ir::Lambda& program, const ir::Exprs& arguments) {
  expect_count(program.parameters.size(), arguments.size());
  ir::ExprMap<ir::Expr> given;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Expr& parameter = program.parameters[i];
    const Type& type = parameter.type();
    const ir::Expr argument = is_same_but_for_names(type, arguments[i].type())
                                  ? ir::as(type, arguments[i])
                                  : ir::ops::coerce(arguments[i], type);
    if (argument.type() != type) refuse_argument(parameter.as<ir::Variable>()->name, type, argument.type());
    given.emplace(parameter, argument);
  }
  return refresh(with_own_builders(program.body), std::move(given));
}

Program::State::State(const Context& owner, ir::BoundGraph bound, bool is_single)
    : engine(detail::Access::shared_engine(owner)),
      prepared(engine->prepare(bound, engine->options().passes)),
      inputs(std::move(bound.inputs)),
      has_one_output(is_single) {
  for (const ir::Expr& parameter :
       std::span(bound.program.parameters).first(bound.program.parameters.size() - inputs.size())) {
    parameters.push_back({parameter.as<ir::Variable>()->name, parameter.type()});
  }
  const Type& result = bound.program.body.type();
  output_types = has_one_output ? std::vector{result} : result.fields();
}

ir::Value Program::State::argument(std::size_t position, const Value& given) const {
  const auto& [name, type] = parameters[position];
  if (given.type() == type) return unwrap(given);
  const bool converts =
      given.type().is_logical() && type.non_null().is_logical() && ir::ops::common_type(given.type(), type);
  const Value payload = converts ? detail::convert_constant(given, type) : given;
  const Value named = detail::with_names_of(type, type.is_nullable() ? Value::nullable(payload) : payload);
  if (named.type() != type) refuse_argument(name, type, given.type());
  return unwrap(named);
}

const std::vector<Program::Parameter>& Program::parameters() const { return state_->parameters; }
const std::vector<Type>& Program::output_types() const { return state_->output_types; }

std::vector<Value> Program::run(std::span<const Value> arguments) const {
  return run(EvaluateOptions(), arguments);
}

std::vector<Value> Program::run(const EvaluateOptions& call, std::span<const Value> arguments) const {
  if (call.passes)
    throw Error(ErrorCode::invalid_value, "program", "it is planned already, with the passes of its context");
  const ir::Watch watch(call.control);
  runtime::Profiler profiler(call.profile);
  expect_count(parameters().size(), arguments.size());
  std::vector<ir::Value> values;
  values.reserve(arguments.size() + state_->inputs.size());
  for (const Value& given : arguments) values.push_back(state_->argument(values.size(), given));
  values.insert(values.end(), state_->inputs.begin(), state_->inputs.end());
  profiler.end_phase(&Profile::encode_seconds);
  const ir::Value result =
      state_->engine->run(state_->prepared, values, profiler, detail::delivering_for(call));
  const Type& type = state_->prepared.program.body.type();
  return state_->has_one_output ? std::vector{wrap(result, type)} : detail::wrap_fields(result, type);
}

std::vector<AnyLazy> Program::apply(const std::vector<AnyLazy>& arguments) const {
  expect_count(parameters().size(), arguments.size());
  const ir::Lambda& program = state_->prepared.program;
  ir::Exprs all = unwrap(arguments);
  for (const ir::Value& data : state_->inputs)
    all.push_back(ir::input(data, program.parameters[all.size()].type()));
  const ir::Expr result = detail::applied(program, all);
  if (state_->has_one_output) return {wrap(result)};
  std::vector<AnyLazy> outputs;
  while (outputs.size() < output_types().size()) outputs.push_back(wrap(result[outputs.size()]));
  return outputs;
}

std::string Program::explain(Stage stage) const {
  return state_->engine->explain(state_->prepared.program, stage);
}

Value Program::resolve(const AnyLazy& argument) const {
  if (auto data = detail::held_data(argument)) return *data;
  return wrap(state_->engine->evaluate(unwrap(argument), {}, nullptr, runtime::Delivery::device),
              argument.type());
}

Value Program::adapt(const Value& number, std::size_t position) const {
  if (position >= parameters().size()) return number;
  const Type& type = parameters()[position].type.non_null();
  if (type.is_logical() && ir::ops::common_type(number.type(), type))
    return detail::convert_constant(number, type);
  return type.is_scalar() ? detail::convert_number("program", number, type.scalar()) : number;
}

}  // namespace spotweld
