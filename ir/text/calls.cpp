// The part of the `Elaborator` that reads calls and functions.

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/core/build.h"
#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/scalar/notation.h"
#include "ir/ops/strings/strings.h"
#include "ir/text/builders.h"
#include "ir/text/elaborator.h"

namespace spotweld::ir::text {
namespace {

using Form = Syntax::Form;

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
  if (is_named) return call_builtin(callee, term);
  if (callee->form != Form::instance) expander_.fail(term, "only a function can be called");
  if (find_builder_kind(callee->text)) {
    const Type builder = type(callee);
    return start_builder(holes_, builder, values(term, 1));
  }
  if (callee->text != "cudf") return call_builtin(callee, term);
  if (callee.size() != 2) expander_.fail(callee, "expected cudf[name, T](arguments)");
  return make(Extern{callee[0]->text, type(callee[1]), values(term, 1)});
}

Expr Elaborator::call_builtin(const Term& callee, const Term& call) {
  const auto has_key_function = [&] {
    const Term function = expander_.expand(call[2]);
    return function->form == Form::lambda && function->names.size() == 1;
  };
  const bool is_sort_by = callee->text == "sort" && call.size() == 3 && has_key_function();
  const Builtin& builtin =
      is_sort_by ? builtins().find("sortby")->second : find_builtin(callee, call.size() - 1);
  Call arguments{holes_};
  std::vector<Term> written;
  if (builtin.takes_type) arguments.type = type(callee[0]);
  for (std::size_t i = 1; i < call.size(); ++i) {
    const char kind = i <= builtin.parameters.size() ? builtin.parameters[i - 1] : 'v';
    if (kind == 'v') arguments.values.push_back(value(written.emplace_back(call[i])));
    if (kind == 'f') arguments.functions.push_back(callable(call[i]));
    if (kind == 'c') arguments.combiner = std::bind_front(&Elaborator::combiner, this, call[i]);
  }
  if (std::ranges::any_of(arguments.values, goes_with_strings)) {
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (const Term argument = expander_.expand(written[i]); argument->form == Form::string)
        arguments.values[i] = string(argument);
    }
  }
  if (builtin.literal_role) adopt_literals(written, *builtin.literal_role, arguments.values);
  if (callee->text == "for") arguments.functions[0] = threading(arguments[1], arguments.functions[0]);
  return builtin.build(arguments);
}

Expr Elaborator::logical_cast(const Term& callee, const Term& call) {
  if (call.size() != 2)
    expander_.fail(callee, fmt::format("{} takes 1 argument(s), not {}", callee->text, call.size() - 1));
  const Term argument = expander_.expand(call[1]);
  if (argument->form != Form::string) return ops::convert(value(argument), type(callee));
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

const Builtin& Elaborator::find_builtin(const Term& callee, std::size_t arguments) const {
  const std::string& name = callee->text;
  if (name == "nditer") expander_.fail(callee, "nditer is not supported; pass a strided view, or use iter");
  const auto [first, last] = builtins().equal_range(name);
  if (first == last) expander_.fail(callee, "there is no function '" + name + "'");
  std::vector<std::string> counts;
  for (auto entry = first; entry != last; ++entry) {
    const Builtin& builtin = entry->second;
    if (callee.size() != (builtin.takes_type ? 1 : 0))
      expander_.fail(callee, builtin.takes_type ? "expected " + name + "[T](...)" : name + " takes no type");
    const std::size_t count = builtin.parameters.size();
    if (arguments == count || (arguments > count && builtin.takes_more)) return builtin;
    counts.push_back(std::to_string(count) + (builtin.takes_more ? " or more" : ""));
  }
  expander_.fail(callee,
                 fmt::format("{} takes {} argument(s), not {}", name, fmt::join(counts, " or "), arguments));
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
      return expander_.located(lambda, [&] { return ops::convert(arguments[0], type(lambda)); });
    if (lambda->form == Form::name && find_meaning(lambda) == nullptr) {
      const Builtin& builtin = find_builtin(lambda, arguments.size());
      if (builtin.parameters.find_first_not_of('v') == std::string_view::npos)
        return expander_.located(lambda, [&] { return builtin.build({holes_, arguments}); });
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
