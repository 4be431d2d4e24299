// The part of the `Elaborator` that reads calls and functions.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/core/build.h"
#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/graph/bind.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/casts/casts.h"
#include "ir/ops/scalar/literals.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/strings/strings.h"
#include "ir/text/builders.h"
#include "ir/text/elaborator.h"
#include "ir/text/sql_numbers.h"

namespace spotweld::ir::text {
namespace {

using Form = Syntax::Form;

// Tables are made as the text is read, which no memory limit or deadline covers.
constexpr std::int64_t kMostTableNumbers = std::int64_t{1} << 26;

// The element of a loop over a zip is such a struct, and stays one so that its fields are the loop's
// variables.
bool is_free_to_repeat(const Expr& value) {
  const auto* written = value.as<MakeStruct>();
  return is_atom(value) || (written != nullptr && std::ranges::all_of(written->values, is_atom));
}

bool goes_with_strings(const Expr& value) {
  const Type& type = value.type();
  return (type.is_dictionary() ? type.key() : type).non_null().is_string();
}

}  // namespace

Expr Elaborator::call(const Term& term) {
  const Term callee = expander_.expand(term[0]);
  if (callee->form == Form::lambda) {
    std::vector<Meaning> arguments;
    for (std::size_t i = 1; i < term.size(); ++i) {
      const Term argument = expander_.expand(term[i]);
      arguments.push_back(argument->form == Form::lambda ? Meaning(argument) : value(argument));
    }
    if (arguments.size() != callee->names.size()) {
      expander_.fail(term, fmt::format("the function takes {} argument(s), not {}", callee->names.size(),
                                       arguments.size()));
    }
    return apply(callee, arguments);
  }
  if (callee->form == Form::name && callee->text == "str" && term.size() == 2) {
    if (const Term argument = expander_.expand(term[1]); argument->form == Form::string)
      return string(argument);
  }
  const bool is_named = callee->form == Form::name;
  if ((is_named || callee->form == Form::instance) && find_logical_kind(callee->text))
    return logical_cast(callee, term);
  if (is_named && (callee->text == "check" || callee->text == "require"))
    return check(term, callee->text == "require");
  if (is_named && callee->text == "wrapping") return wrapping(term);
  if (is_named) return call_operation(callee, term);
  if (callee->form != Form::instance) expander_.fail(term, "only a function can be called");
  if (find_builder_kind(callee->text)) {
    const Type builder = type(callee);
    return start_builder(holes_, builder, values(term, 1));
  }
  if (callee->text != "cudf") return call_operation(callee, term);
  if (callee.size() != 2) expander_.fail(callee, "expected cudf[name, T](arguments)");
  if (ops::library_functions().contains(callee[0]->text))
    return ops::call_library(ops::library_functions(), callee[0]->text, values(term, 1));
  return make(Extern{callee[0]->text, type(callee[1]), values(term, 1)});
}

Expr Elaborator::call_operation(const Term& callee, const Term& call) {
  using Kind = ops::Parameter::Kind;
  const auto has_key_function = [&] {
    const Term function = expander_.expand(call[2]);
    return function->form == Form::lambda && function->names.size() == 1;
  };
  const bool is_sort_by = callee->text == "sort" && call.size() == 3 && has_key_function();
  const ops::Operation& operation =
      is_sort_by ? ops::find_operation("sortby", 2, false) : find_operation(callee, call.size() - 1);
  const std::optional<Type> given_type = operation.takes_type ? std::optional(type(callee[0])) : std::nullopt;
  std::vector<ops::Argument> given;
  std::vector<Term> written;
  for (std::size_t i = 1; i < call.size(); ++i) {
    const ops::Parameter& parameter = operation.parameter(i - 1);
    if (parameter.kind == Kind::function) {
      given.emplace_back(callable(call[i]));
    } else if (parameter.kind == Kind::combiner) {
      given.emplace_back(ops::CombinerFor(std::bind_front(&Elaborator::combiner, this, call[i])));
    } else if (parameter.is_option()) {
      const Term option = expander_.expand(call[i]);
      given.push_back(option->form == Form::string ? ops::Argument{std::string(option->text)}
                                                   : ops::Argument{value(option)});
    } else {
      given.emplace_back(value(written.emplace_back(call[i])));
    }
  }
  const auto build = [&] {
    ops::Call arguments = ops::bind_arguments(operation, given);
    arguments.type = given_type;
    if (std::ranges::any_of(arguments.values, goes_with_strings)) {
      for (std::size_t i = 0; i < written.size(); ++i) {
        if (const Term argument = expander_.expand(written[i]); argument->form == Form::string)
          arguments.values[i] = string(argument);
      }
    }
    if (operation.literal_role) adopt_literals(written, *operation.literal_role, arguments.values);
    if (callee->text == "for") arguments.functions[0] = threading(arguments[1], arguments.functions[0]);
    return build_operation(operation, std::move(arguments));
  };
  return operation.is_tree ? build() : refusing_literal(call, build);
}

Expr Elaborator::build_operation(const ops::Operation& operation, ops::Call arguments) {
  Exprs& values = arguments.values;
  arguments.fit = fitting(holes_);
  if (operation.literal_role && options_.has_sql_numbers) promote(values[values.size() - 2], values.back());
  if (operation.literal_role)
    std::ranges::copy(holes_.agree({values.end() - 2, values.end()}), values.end() - 2);
  if (operation.parameter(1).kind == ops::Parameter::Kind::key && values[0].type().is_dictionary() &&
      holes_.are_in(values[1].type()))
    values[1] = holes_.fit(values[1], values[0].type().key());
  if (const auto checked = checks_overflow_ ? without_wrapping(operation.name, values) : std::nullopt)
    return *checked;
  if (operation.is_tree) return operation.build(arguments);
  arguments.reserve_table = [&](double numbers) {
    table_numbers_ += numbers;
    if (table_numbers_ <= kMostTableNumbers) return;
    type_error(operation.name, fmt::format("the tables of a program in text may hold {} numbers at most\n"
                                           "  hint: make the generator in C++, C or Python",
                                           kMostTableNumbers));
  };
  // The arguments are named, so that only the operation's own nodes are bound. It may want to read a
  // constant.
  Names names;
  for (Expr& value : values) {
    if (value.as<Range>() == nullptr && !known_value(value) && !ops::constant_text(value))
      value = names("argument", value);
  }
  return names.in(as_tree(operation.build(arguments)));
}

// An error ends the whole reading, so the rule need not be restored after one.
void Elaborator::read_wrapping(const std::function<void()>& read) {
  const bool outer = std::exchange(checks_overflow_, false);
  read();
  checks_overflow_ = outer;
}

Expr Elaborator::wrapping(const Term& call) {
  if (call.size() != 2)
    expander_.fail(call, fmt::format("wrapping takes 1 argument(s), not {}", call.size() - 1));
  Exprs read;
  read_wrapping([&] { read = values(call, 1); });
  return read[0];
}

Expr Elaborator::logical_cast(const Term& callee, const Term& call) {
  if (call.size() != 2)
    expander_.fail(callee, fmt::format("{} takes 1 argument(s), not {}", callee->text, call.size() - 1));
  const Term argument = expander_.expand(call[1]);
  if (argument->form != Form::string) return ops::cast_value(value(argument), type(callee));
  const bool is_bare = callee->form == Form::name && callee->text == name_of(LogicalKind::decimal);
  const Type target =
      is_bare ? ops::decimal_type_of(argument->text).value_or(Type::decimal(kMostDigits, 0)) : type(callee);
  return refusing_literal(argument,
                          [&] { return literals(ops::parse_value(argument->text, target), target); });
}

void Elaborator::adopt_literals(const std::vector<Term>& written, ops::Role role, Exprs& values) {
  for (const std::size_t side : {0, 1}) {
    const std::size_t i = values.size() - 1 - side;
    const Type& other = values[values.size() - 2 + side].type().non_null();
    const Term literal = expander_.expand(written[i]);
    if (options_.has_sql_numbers && literal->form == Form::number && other.is_scalar())
      values[i] = adapted_literal(literal->number, other);
    if (!other.is_logical() || (literal->form != Form::string && literal->form != Form::number)) continue;
    const bool is_text = literal->form == Form::string;
    const ops::Constant constant =
        is_text ? ops::Constant{ops::parse_value(literal->text, Type::string()), Type::string()}
                : ops::Constant{literal->number, literal->number.kind};
    values[i] = refusing_literal(literal, [&] {
      const std::optional<ops::Constant> meant = ops::adopt(constant, other, role);
      return meant ? literals(meant->value, meant->type) : is_text ? string(literal) : values[i];
    });
  }
}

// Weld's programs may go on using a builder's name inside the loop that has taken it.
Callable Elaborator::threading(const Expr& builder, Callable body) {
  return {[this, builder, body = std::move(body)](const Exprs& parameters) {
    threaded_.emplace(builder, parameters[0]);
    Expr next = body.apply(parameters);
    threaded_.erase(builder);
    return next;
  }};
}

const ops::Operation& Elaborator::find_operation(const Term& callee, std::size_t arguments) const {
  const std::string& name = callee->text;
  if (name == "nditer") expander_.fail(callee, "nditer is not supported; pass a strided view, or use iter");
  if (callee.size() > 1) expander_.fail(callee, "a function takes one type at most");
  try {
    return ops::find_operation(name, arguments, callee.size() == 1);
  } catch (const Error& error) {
    const bool is_unknown = error.code() == ErrorCode::invalid_program;
    expander_.fail(callee, error.what() + (is_unknown ? error.operation().size() + 2 : 0));
  }
}

Expr Elaborator::check(const Term& call, bool is_droppable) {
  const auto word = [&](std::size_t argument, Form form) {
    if (argument < call.size()) {
      const Term term = expander_.expand(call[argument]);
      if (term->form == form && (form == Form::string || find_error_code(term->text))) return term->text;
    }
    expander_.fail(call,
                   R"(expected check(condition, value, invalid_value, "operation", "message", details...))");
  };
  Failure failure{*find_error_code(word(3, Form::name)), word(4, Form::string), word(5, Form::string)};
  const Expr condition = value(call[1]);
  const Expr checked = value(call[2]);
  return make(Check{condition, checked, std::move(failure), values(call, 6), is_droppable});
}

Expr Elaborator::string(const Term& literal) const {
  return refusing_literal(literal, [&] { return ops::string_constant(literal->text); });
}

Expr Elaborator::refusing_literal(const Term& literal, const std::function<Expr()>& read) const {
  try {
    return read();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_value) throw;
    expander_.fail(literal, error.what());
  }
}

Callable Elaborator::callable(const Term& written) {
  const Term function = expander_.expand(written);
  return {[this, function](const Exprs& arguments) {
    const Term lambda = expander_.find_macro(function).value_or(function);
    if (lambda->form == Form::lambda && lambda->names.size() == arguments.size())
      return apply(lambda, {arguments.begin(), arguments.end()});
    if ((lambda->form == Form::instance || (lambda->form == Form::name && find_meaning(lambda) == nullptr)) &&
        find_logical_kind(lambda->text) && arguments.size() == 1)
      return expander_.located(lambda, [&] { return ops::cast_value(arguments[0], type(lambda)); });
    if (lambda->form == Form::name && find_meaning(lambda) == nullptr) {
      const ops::Operation& operation = find_operation(lambda, arguments.size());
      const auto takes_value = [](const ops::Parameter& parameter) {
        return parameter.kind != ops::Parameter::Kind::function &&
               parameter.kind != ops::Parameter::Kind::combiner;
      };
      std::vector<ops::Argument> given;
      for (const Expr& argument : arguments) given.emplace_back(argument);
      if (std::ranges::all_of(operation.parameters, takes_value))
        return expander_.located(
            lambda, [&] { return build_operation(operation, ops::bind_arguments(operation, given)); });
    }
    expander_.fail(function, fmt::format("expected a function of {} parameter(s)", arguments.size()));
  }};
}

Expr Elaborator::apply(const Term& lambda, const std::vector<Meaning>& arguments) {
  Scope& scope = expander_.open(*lambda.scope);
  Names names;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Term parameter{&lambda->names[i], lambda.scope};
    Meaning argument = arguments[i];
    if (auto* given = std::get_if<Expr>(&argument)) {
      *given = declared(parameter, *given);
      if (!is_free_to_repeat(*given)) *given = names(parameter->text, *given);
    } else if (parameter.size() != 0) {
      expander_.fail(parameter, "'" + parameter->text + "' is declared as a value, but is a function");
    }
    scope.names.insert_or_assign(parameter->text, std::move(argument));
  }
  return names.in(value(Term{lambda.syntax, &scope}[0]));
}

}  // namespace spotweld::ir::text
