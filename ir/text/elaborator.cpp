#include "ir/text/elaborator.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "ir/core/build.h"
#include "ir/core/spelling.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/text/builders.h"
#include "ir/text/types.h"

namespace spotweld::ir::text {
namespace {

using Form = Syntax::Form;

Expr bytes(std::string_view text) {
  if (text.empty()) return ops::zero_of(Type::vector(ScalarKind::i8));
  Exprs letters;
  for (const char c : text) letters.push_back(literal(static_cast<std::int8_t>(c)));
  return make(MakeVector{std::move(letters)});
}

Expr field_of(const Expr& owner, const Syntax& field) {
  const Type& type = owner.type();
  if (type.is_nullable())
    return ops::propagate_nulls({owner}, [&](const Exprs& one) { return field_of(one[0], field); });
  if (field.names.empty()) return ir::field(owner, field.number.bits);
  const std::string& name = field.names[0].text;
  if (type.is_structure()) {
    const std::vector<std::string>& names = type.field_names();
    if (const auto found = std::ranges::find(names, name); found != names.end())
      return owner[found - names.begin()];
  }
  type_error("field", fmt::format("{} has no field '{}'", type.to_string(), name));
}

}  // namespace

Elaborator::Elaborator(std::string_view source, const ProgramSyntax& syntax, const ParseOptions& options,
                       Holes& holes)
    : syntax_(syntax),
      options_(options),
      expander_(source, syntax),
      holes_(holes),
      checks_overflow_(options.has_sql_numbers) {
  for (const Syntax& alias : syntax.aliases)
    type(expander_.at_top(alias), [&](const Term&) { return holes_.fresh(); });
}

Lambda Elaborator::program() {
  const Term body = expander_.expand(expander_.at_top(syntax_.body));
  if (body->form != Form::lambda)
    return options_.argument_count == 0 ? Lambda{{}, value(body)} : bare_expression();
  if (options_.argument_count != 0 && options_.argument_count != body->names.size()) {
    expander_.fail(body, fmt::format("the program takes {} argument(s), but {} follow it", body->names.size(),
                                     options_.argument_count));
  }
  Exprs parameters;
  for (const Syntax& name : body->names) {
    const Term parameter{&name, body.scope};
    if (parameter.size() == 0 && options_.argument_count == 0)
      expander_.fail(parameter, "a program's parameter needs a type, as in '" + name.text + ": i64'");
    parameters.push_back(variable(
        name.text, parameter.size() == 0 ? options_.argument_type(parameters.size()) : type(parameter[0])));
    places_.emplace(parameters.back(), parameter);
  }
  return {parameters, apply(body, {parameters.begin(), parameters.end()})};
}

Lambda Elaborator::bare_expression() {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  const Term top = expander_.at_top(syntax_.body);
  if (options_.argument_count > kLetters.size())
    expander_.fail(top, "an expression has 26 arguments at most; name them, as in |x, y| x + y");
  Scope& scope = expander_.open(*top.scope);
  Exprs parameters;
  for (std::size_t i = 0; i < options_.argument_count; ++i) {
    const std::string_view name = kLetters.substr(i, 1);
    scope.names.emplace(name,
                        parameters.emplace_back(variable(std::string(name), options_.argument_type(i))));
  }
  return {parameters, value({top.syntax, &scope})};
}

Type Elaborator::type() { return type(expander_.at_top(syntax_.body)); }

void Elaborator::fail_within(const Exprs& nodes, const std::string& message) const {
  for (const Expr& node : nodes | std::views::reverse) {
    if (const auto place = places_.find(node); place != places_.end()) expander_.fail(place->second, message);
  }
  expander_.fail(expander_.at_top(syntax_.body), message);
}

Expr Elaborator::value(const Term& written) {
  const Expander::Step step(expander_, written);
  const Term term = expander_.expand(written);
  const Expr built = expander_.located(term, [&] { return holes_.settle(build(term)); });
  places_.emplace(built, term);
  return built;
}

Exprs Elaborator::values(const Term& term, std::size_t first) {
  Exprs all;
  for (std::size_t i = first; i < term.size(); ++i) all.push_back(value(term[i]));
  return all;
}

Expr Elaborator::build(const Term& term) {
  // clang-format off
  switch (term->form) {
    case Form::number: return literal(term->number);
    case Form::string: return bytes(term->text);
    case Form::name: return resolve(term);
    case Form::instance: return instance(term);
    case Form::call: return call(term);
    case Form::structure: return structure(term);
    case Form::vector: return vector(term);
    case Form::field: return field_of(value(term[0]), *term.syntax);
    case Form::ascription: return ascribed(term, term[1], value(term[0]));
    case Form::let: return let(term);
    default: expander_.fail(term, "a function is not a value; call it, or pass it to one such as map");
  }
  // clang-format on
}

Expr Elaborator::resolve(const Term& name) {
  if (const Meaning* meaning = find_meaning(name)) {
    Expr named = std::get<Expr>(*meaning);
    while (threaded_.contains(named)) named = threaded_.at(named);
    return named;
  }
  const std::string& text = name->text;
  if (text == "true" || text == "false") return literal(text == "true");
  if (text == "nan") return literal(std::numeric_limits<double>::quiet_NaN());
  if (text == "inf") return literal(std::numeric_limits<double>::infinity());
  if (text == "null") return ops::null_of(inferred(name));
  if (precedence(text) != 0) expander_.fail(name, "expected an expression, but found '" + text + "'");
  const bool is_in_macro = name.scope->macro != nullptr;
  expander_.fail(name,
                 "'" + text + "' is not defined" + (is_in_macro ? "; a macro sees only its parameters" : ""));
}

Expr Elaborator::structure(const Term& term) {
  const Expr plain = tuple(values(term));
  return as(Type::structure(plain.type().fields(), texts_of(term->names)), plain);
}

Expr Elaborator::vector(const Term& term) {
  if (term.size() == 0) return ops::zero_of(Type::vector(inferred(term)));
  return make(MakeVector{ops::unify(holes_.agree(values(term)))});
}

Expr Elaborator::instance(const Term& term) {
  if (find_builder_kind(term->text)) return start_builder(holes_, type(term), {});
  if (term->text == "null" && term.size() == 1) return ops::null_of(type(term[0]));
  expander_.fail(term, "'" + term->text + "[...]' is not a value; an element of a vector is lookup(v, i)");
}

Expr Elaborator::let(const Term& term) {
  std::vector<Binding> bindings;
  Scope* scope = &expander_.open(*term.scope);
  for (std::size_t i = 0; i < term->names.size(); ++i) {
    const Term name{&term->names[i], scope};
    const Term bound = expander_.expand({&term->children[i], scope});
    if (bound->form == Form::lambda && name.size() == 0) {
      // The function keeps the scope as it is now, so later names go in a new one.
      scope = &expander_.open(*scope);
      scope->names.emplace(name->text, bound);
    } else {
      const Expr named = declared(name, value(bound));
      bindings.push_back({variable(name->text, named.type()), named});
      scope->names.insert_or_assign(name->text, bindings.back().variable);
    }
  }
  return ir::let(std::move(bindings), value({&term->children.back(), scope}));
}

Expr Elaborator::declared(const Term& name, const Expr& value) {
  return name.size() == 0 ? value : ascribed(name, name[0], value);
}

// A `?` here matches anything, so these holes are filled at once, and anew in each reading.
Expr Elaborator::ascribed(const Term& subject, const Term& type, const Expr& value) {
  std::vector<Type> holes;
  Type wanted = this->type(type, [&](const Term&) { return holes.emplace_back(holes_.fresh()); });
  if (wanted == value.type()) return value;
  holes_.unify(wanted, value.type());
  Expr settled = holes_.settle(value);
  if (holes_.are_in(settled.type())) return settled;
  std::size_t next = 0;
  wanted = this->type(type, [&](const Term&) { return holes_.resolve(holes[next++]); });
  if (Expr coerced = ops::coerce(settled, wanted); coerced.type() == wanted) return coerced;
  expander_.fail(subject, fmt::format("{} is declared as {}, but is {}",
                                      subject->text.empty() ? "this" : "'" + subject->text + "'",
                                      wanted.to_string(), settled.type().to_string()));
}

Type Elaborator::type(const Term& term) {
  return type(term, [&](const Term& hole) { return inferred(hole); });
}

Type Elaborator::type(const Term& term, const std::function<Type(const Term&)>& hole) {
  return TypeReader{expander_, syntax_.aliases, hole, std::bind_front(&Elaborator::combiner, this)}.read(
      term);
}

Type Elaborator::inferred(const Term& hole) {
  const auto type = holes_.next(*hole.syntax);
  if (!type)
    expander_.fail(hole, "nothing tells this type; write it, as in appender[i32], null[i32] or []: vec[i32]");
  return *type;
}

Combiner Elaborator::combiner(const Term& written, const Type& type) {
  const Term term = expander_.expand(written);
  // A placeholder has no values to combine, and any combiner will do for the rehearsal.
  const bool is_open = holes_.are_in(type);
  const auto stand_in = [&] { return ops::combiner_for(BinaryOp::min, type); };
  if (term->form == Form::name) {
    if (is_open && !find_binary(term->text)) return stand_in();
    const bool is_checked = checks_overflow_ && !is_open && term->text == name_of(BinaryOp::add);
    if (const auto named = ops::find_combiner(is_checked ? "checkedadd" : term->text, type)) return *named;
  }
  const bool is_custom = term->form == Form::call && (term.size() == 3 || term.size() == 4) &&
                         (term[0]->text == "associative" || term[0]->text == "commutative");
  if (!is_custom) {
    expander_.fail(term,
                   "expected +, *, min, max, mean, argmin, argmax, associative(identity, |a, b| ...) or "
                   "commutative(identity, |a, b| ...)");
  }
  const Expr identity = fitted(holes_, value(term[1]), type);
  if (is_open) return stand_in();
  // Builders call a combiner in any grouping and on idle lanes, so it cannot fail.
  Combiner own;
  read_wrapping([&] {
    own = ops::users_combiner(identity, callable(term[2]), term[0]->text == "commutative",
                              term.size() == 4 ? UnaryFunction(callable(term[3])) : nullptr);
  });
  return own;
}

}  // namespace spotweld::ir::text
