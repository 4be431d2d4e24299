// The functions that take a user's program as text. DuckDB's stable interface fixes a function's result
// before it shows the arguments, so there is one for each type.

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/duckdb/definition.h"
#include "ir/core/logical_type.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/text/parse.h"

namespace spotweld::duckdb {
namespace {

using namespace ir;

Lambda parsed(const std::string& text, std::size_t arguments,
              const std::function<Type(std::size_t)>& type_of) {
  return parse(text, {.argument_count = arguments, .argument_type = type_of, .has_sql_numbers = true});
}

Lambda parsed(const Call& call, Definition::Kind kind) {
  return parsed(std::get<std::string>(call.constants[0]), call.types.size(), [&](std::size_t i) {
    const Type element = call.types[i].natural_type();
    return kind == Definition::Kind::scalar ? element : Type::vector(element);
  });
}

// The check ends at the first parameter that has no type.
void check_scalar_program(const Definition& definition, const std::string& text, std::size_t arguments) {
  struct Untyped : std::exception {};
  try {
    const Lambda program = parsed(text, arguments, [](std::size_t) -> Type { throw Untyped(); });
    stored_result(definition.name, variable("result", program.body.type()),
                  Type::nullable(definition.result));
  } catch (const Untyped&) {
    return;
  }
}

// A null makes the result null, unless its parameter is nullable.
Expr for_each_row(Call& call) {
  const Lambda program = parsed(call, Definition::Kind::scalar);
  Exprs columns;
  for (const Expr& parameter : program.parameters)
    columns.push_back(call.column(Type::nullable(parameter.type())));
  return ops::map(columns.size() == 1 ? columns[0] : zip(columns), [&](const Expr& row) {
    Exprs arguments;
    Exprs strict;
    for (const Expr& parameter : program.parameters) {
      arguments.push_back(columns.size() == 1 ? row : field(row, arguments.size()));
      if (!parameter.type().is_nullable()) strict.push_back(arguments.back());
    }
    return ops::propagate_nulls(strict, [&](const Exprs& payloads) {
      for (std::size_t i = 0, next = 0; i < arguments.size(); ++i) {
        if (!program.parameters[i].type().is_nullable()) arguments[i] = payloads[next++];
      }
      return detail::applied(program, arguments);
    });
  });
}

Expr over_all_rows(Call& call) {
  const Lambda program = parsed(call, Definition::Kind::aggregate);
  Exprs columns;
  for (const Expr& parameter : program.parameters) {
    if (!parameter.type().is_vector()) {
      type_error(call.function, fmt::format("an aggregate sees whole columns, so '{}' must be a vec, not {}",
                                            parameter.as<Variable>()->name, parameter.type().to_string()));
    }
    columns.push_back(call.column(parameter.type().element()));
  }
  return detail::applied(program, columns);
}

}  // namespace

std::vector<Definition> user_functions() {
  using enum ScalarKind;
  using enum TimeUnit;
  std::vector<std::pair<std::string, Type>> results = {{"boolean", boolean},
                                                       {"integer", i32},
                                                       {"bigint", i64},
                                                       {"ubigint", u64},
                                                       {"hugeint", Type::i128()},
                                                       {"float", f32},
                                                       {"double", f64},
                                                       {"varchar", Type::string()},
                                                       {"uuid", Type::uuid()},
                                                       {"date", Type::date()},
                                                       {"time", Type::time(microsecond)},
                                                       {"timestamp", Type::timestamp(microsecond)},
                                                       {"timestamp_s", Type::timestamp(second)},
                                                       {"timestamp_ms", Type::timestamp(millisecond)},
                                                       {"timestamp_ns", Type::timestamp(nanosecond)},
                                                       {"timestamptz", Type::timestamp(microsecond, "UTC")},
                                                       {"interval", Type::interval(microsecond)}};
  for (int scale = 0; scale <= kMostDigits; ++scale)
    results.emplace_back(fmt::format("decimal_{}", scale), Type::decimal(kMostDigits, scale));
  std::vector<Definition> all;
  for (const auto& [name, type] : results) {
    for (const auto& [suffix, result] :
         {std::pair(name, type), std::pair(name + "_list", Type::vector(Type::nullable(type)))}) {
      all.push_back(
          {"spotweld_" + suffix, Definition::Kind::scalar, "t*", result, for_each_row, check_scalar_program});
      all.push_back({"spotweld_agg_" + suffix, Definition::Kind::aggregate, "t*", result, over_all_rows});
    }
  }
  return all;
}

}  // namespace spotweld::duckdb
