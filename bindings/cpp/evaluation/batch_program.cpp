#include "bindings/cpp/evaluation/batch_program.h"

#include <algorithm>

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/evaluation/program_state.h"
#include "ir/core/build.h"
#include "ir/interpreter/watch.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/encoder.h"
#include "runtime/io/arrow/origin.h"

namespace spotweld {
namespace {

constexpr const char* kBatchProgram = "batch program";

// As `to_arrow` has it.
ir::Expr as_column(const ir::Expr& result) {
  const Type& type = result.type();
  if (type.is_vector()) return result;
  if (!type.is_dictionary()) return make(ir::MakeVector{{result}});
  return as(arrow::entry_list(type), entries(result));
}

}  // namespace

BatchProgram::BatchProgram(const Program& program, const ArrowSchema& columns, const BatchOptions& options) {
  const ir::Watch watch(options.control);
  const Program::State& given = *program.state_;
  const arrow::Field record = arrow::read_schema(columns);
  if (record.layout != arrow::Layout::structure)
    ir::type_error(kBatchProgram, "the schema must be a struct of columns, not Arrow's " + describe(record));
  for (const auto& [name, value] : options.constants) {
    if (std::ranges::count(given.parameters, name, &Program::Parameter::name) == 0)
      ir::type_error(kBatchProgram, fmt::format("the constant '{}' is no parameter of the program", name));
  }

  const ir::Lambda& whole = given.prepared.program;
  const bool is_tuple_of_one = !given.has_one_output && given.output_types.size() == 1;
  ir::Lambda reordered{{}, as_column(is_tuple_of_one ? whole.body[0] : whole.body)};
  ir::Exprs constant_parameters;
  std::vector<ir::Value> constants;
  arrow::Reader reader;
  for (std::size_t i = 0; i < whole.parameters.size(); ++i) {
    const bool is_data = i >= given.parameters.size();
    if (is_data || options.constants.contains(given.parameters[i].name)) {
      constant_parameters.push_back(whole.parameters[i]);
      constants.push_back(is_data ? given.inputs[i - given.parameters.size()]
                                  : given.argument(i, options.constants.at(given.parameters[i].name)));
      continue;
    }
    const auto& [name, type] = given.parameters[i];
    if (!type.is_vector()) {
      ir::type_error(kBatchProgram,
                     fmt::format("'{}' is {}, and so cannot be a column\n  hint: give it as a constant", name,
                                 type.to_string()));
    }
    const std::size_t position = child_named(record, name, kBatchProgram);
    reader.add_column(record.children[position], type.element(), position);
    reordered.parameters.push_back(whole.parameters[i]);
  }
  if (reordered.parameters.empty()) ir::type_error(kBatchProgram, "no parameter is a column");
  reordered.parameters.insert(reordered.parameters.end(), constant_parameters.begin(),
                              constant_parameters.end());

  const arrow::Field field = options.result != nullptr
                                 ? arrow::read_schema(*options.result)
                                 : natural_field(reordered.body.type().element(), arrow::Audience::batches);
  if (const ir::Expr x = ir::variable("x", reordered.body.type().element()); !encode(x, field).is(x))
    reordered.body =
        ir::ops::map(reordered.body, [&](const ir::Expr& element) { return encode(element, field); });
  const Type& result = reordered.body.type();
  arrow::Writing writing(result.element(), field);
  auto plans =
      std::make_shared<const runtime::BatchPlans>(given.engine, reordered, constants, reader.encoding());
  state_ = std::make_shared<const State>(
      State{record, std::move(reader), result, std::move(writing), std::move(plans)});
}

void BatchProgram::result_schema(ArrowSchema* schema) const { write_schema(state_->writing.field, schema); }

AggregateState::AggregateState(const BatchProgram& program)
    : state_(std::make_unique<State>(program.state_->plans)) {}
AggregateState::AggregateState(AggregateState&& other) noexcept = default;
AggregateState& AggregateState::operator=(AggregateState&& other) noexcept = default;
AggregateState::~AggregateState() = default;

bool AggregateState::is_spoiled() const { return state_->is_spoiled; }
void AggregateState::reset() { *state_ = State(state_->plans); }

}  // namespace spotweld
