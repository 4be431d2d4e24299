#include "tests/support/operations.h"

#include <algorithm>

#include "ir/core/verify.h"
#include "ir/data/leaves.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::testing {
namespace {

std::vector<ir::Value> values_of(const std::vector<Datum>& data) {
  std::vector<ir::Value> values;
  for (const Datum& datum : data) values.push_back(datum.value);
  return values;
}

// Results can be long, so a failure shows only where they part.
void expect_same_text(const std::string& actual, const std::string& expected) {
  constexpr std::size_t kContext = 80;
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
  const std::size_t from = same - std::min(same, kContext);
  EXPECT_EQ(actual.substr(from, 2 * kContext), expected.substr(from, 2 * kContext)) << "from " << from;
}

}  // namespace

Datum Datum::structure(const std::vector<Datum>& fields) {
  std::vector<Type> types;
  for (const Datum& field : fields) types.push_back(field.type);
  return {values_of(fields), Type::structure(std::move(types))};
}

Datum Datum::vector(const Type& element, const std::vector<Datum>& elements) {
  return {ir::make_vector(element, values_of(elements)), Type::vector(element)};
}

Datum parsed(const std::string& text) {
  const ir::Lambda constant = ir::parse(text);
  return {ir::interpret(constant, {}), constant.body.type()};
}

ir::Lambda Operation::program(const std::vector<Datum>& arguments) const {
  ir::Exprs parameters;
  ir::Exprs operands;
  for (const Datum& argument : arguments) {
    parameters.push_back(ir::variable("argument", argument.type));
    // It binds a variable, so the verifier refuses an operation that reads it twice.
    const ir::Expr alias = ir::variable("alias", argument.type);
    operands.push_back(ir::let({{alias, parameters.back()}}, alias));
  }
  return {parameters, build_(operands)};
}

void Operation::for_each_run(const std::vector<Datum>& arguments,
                             const std::function<void(const Run&)>& expect) const {
  std::vector<runtime::Prepared>& prepared = prepared_[Datum::structure(arguments).type.to_string()];
  if (prepared.empty()) {
    const ir::Lambda built = program(arguments);
    ir::verify(built);
    EXPECT_THAT(built, is_ir(to_text(built)));
    for (const NamedEngine& named : engines()) prepared.push_back(named.engine->prepare(built));
  }
  for (std::size_t i = 0; i < prepared.size(); ++i) {
    SCOPED_TRACE(engines()[i].name);
    expect([&] { return engines()[i].engine->run(prepared[i], values_of(arguments)); });
  }
  SCOPED_TRACE("a lazy graph");
  ir::Exprs inputs;
  for (const Datum& argument : arguments) inputs.push_back(ir::input(argument.value, argument.type));
  expect([&] { return engines()[1].engine->evaluate(build_(inputs)); });
}

void Operation::gives(const std::vector<Datum>& arguments, const Datum& expected) const {
  ASSERT_EQ(program(arguments).body.type(), expected.type);
  shows(arguments, show(expected.value, expected.type));
}

void Operation::shows(const std::vector<Datum>& arguments, const std::string& expected) const {
  const Type type = program(arguments).body.type();
  for_each_run(arguments, [&](const Run& run) { expect_same_text(show(run(), type), expected); });
}

void Operation::fails(const std::vector<Datum>& arguments, ErrorCode code, const std::string& part) const {
  for_each_run(arguments, [&](const Run& run) { EXPECT_THAT([&] { run(); }, fails_with(code, part)); });
}

void Operation::refuses(const std::vector<Datum>& arguments, const std::string& part) const {
  EXPECT_THAT([&] { static_cast<void>(program(arguments)); }, fails_with(ErrorCode::type_mismatch, part));
}

Operation on_rows(const Operation::Build& build) {
  return Operation([build](const ir::Exprs& columns) {
    return ir::ops::map(columns.size() == 1 ? columns[0] : ir::zip(columns), [&](const ir::Expr& row) {
      ir::Exprs cells;
      for (std::size_t i = 0; i < columns.size(); ++i)
        cells.push_back(columns.size() == 1 ? row : ir::field(row, i));
      return build(cells);
    });
  });
}

}  // namespace spotweld::testing
