#include "ir/text/parse.h"

#include <limits>
#include <map>

#include <fmt/format.h>

#include "ir/build.h"
#include "ir/ops/dictionaries.h"
#include "ir/ops/sequences.h"
#include "ir/text/lexer.h"
#include "ir/text/syntax.h"
#include "ir/verify.h"

namespace spotweld::ir {
namespace {

using text::Declaration;
using text::Syntax;

/// A function whose arguments are all plain expressions.
struct Builtin {
  std::size_t arity;
  Expr (*build)(const Exprs&);
};

Expr select(const Exprs& a) {
  return let("condition", a[0], [&](const Expr& condition) {
    return let("first", a[1], [&](const Expr& first) {
      return let("second", a[2], [&](const Expr& second) { return if_else(condition, first, second); });
    });
  });
}

// For the library functions that read an argument twice.
Expr with_named(const Exprs& a, Expr (*use)(const Expr&, const Expr&)) {
  return let("table", a[0], [&](const Expr& table) {
    return let("key", a[1], [&](const Expr& key) { return use(table, key); });
  });
}

Expr any_lookup(const Exprs& a) {
  return a[0].type().is_dictionary() ? with_named(a, ops::value_of) : lookup(a[0], a[1]);
}

const std::map<std::string_view, Builtin>& builtins() {
  static const std::map<std::string_view, Builtin> kBuiltins = {
      {"&&", {2, [](const Exprs& a) { return logical_and(a[0], a[1]); }}},
      {"||", {2, [](const Exprs& a) { return logical_or(a[0], a[1]); }}},
      {"if", {3, [](const Exprs& a) { return if_else(a[0], a[1], a[2]); }}},
      {"select", {3, select}},
      {"len", {1, [](const Exprs& a) { return length(a[0].type().is_dictionary() ? entries(a[0]) : a[0]); }}},
      {"lookup", {2, any_lookup}},
      {"slice", {3, [](const Exprs& a) { return slice(a[0], a[1], a[2]); }}},
      {"segments", {2, [](const Exprs& a) { return segments(a[0], a[1]); }}},
      {"rangeiter", {3, [](const Exprs& a) { return make(Range{a[0], a[1], a[2]}); }}},
      {"find", {2, [](const Exprs& a) { return find(a[0], a[1]); }}},
      {"keyexists", {2, [](const Exprs& a) { return find(a[0], a[1]) >= 0; }}},
      {"tovec", {1, [](const Exprs& a) { return entries(a[0]); }}},
      {"merge", {2, [](const Exprs& a) { return merge(a[0], a[1]); }}},
      {"result", {1, [](const Exprs& a) { return result(a[0]); }}},
      {"flatten", {1, [](const Exprs& a) { return ops::flatten(a[0]); }}},
      {"sum", {1, [](const Exprs& a) { return ops::reduce(a[0], BinaryOp::add); }}},
  };
  return kBuiltins;
}

/// Resolves names and infers types, from the program's parameters forward.
class Elaborator {
 public:
  explicit Elaborator(std::string_view source) : source_(source) {}

  Lambda program(const Syntax& syntax) {
    if (syntax.form != Syntax::Form::lambda) return {{}, expression(syntax)};
    Exprs parameters;
    for (const Declaration& declared : syntax.declarations) {
      if (!declared.type)
        fail(declared.offset, "a program's parameter needs a type, as in '" + declared.name + ": i64'");
      parameters.push_back(variable(declared.name, *declared.type));
    }
    return {parameters, apply(syntax, parameters)};
  }

 private:
  [[noreturn]] void fail(std::size_t offset, const std::string& message) const {
    text::fail_at(source_, offset, message);
  }

  Expr expression(const Syntax& syntax) {
    try {
      return build(syntax);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::type_mismatch) throw;
      fail(syntax.offset, error.what());
    }
  }

  Exprs expressions(const Syntax& syntax, std::size_t first = 0) {
    Exprs exprs;
    for (std::size_t i = first; i < syntax.children.size(); ++i)
      exprs.push_back(expression(syntax.children[i]));
    return exprs;
  }

  Expr build(const Syntax& syntax) {
    // clang-format off
    switch (syntax.form) {
      case Syntax::Form::number: return literal(syntax.number);
      case Syntax::Form::name: return resolve(syntax);
      case Syntax::Form::call: return call(syntax);
      case Syntax::Form::builder: return builder(syntax.type.value(), expressions(syntax));
      case Syntax::Form::structure: return tuple(expressions(syntax));
      case Syntax::Form::vector: return make(MakeVector{expressions(syntax)});
      case Syntax::Form::field: return field(expression(syntax.children[0]), syntax.number.bits);
      case Syntax::Form::let: return bind(syntax);
      case Syntax::Form::string: fail(syntax.offset, "a string stands only in check");
      case Syntax::Form::lambda: break;
    }
    // clang-format on
    fail(syntax.offset, "a function is not a value; it stands only in for, iterate, sort, map or filter");
  }

  Expr resolve(const Syntax& syntax) {
    const std::string& name = syntax.text;
    if (const Exprs& bound = scope_[name]; !bound.empty()) return bound.back();
    if (name == "true" || name == "false") return literal(name == "true");
    if (name == "nan") return literal(std::numeric_limits<double>::quiet_NaN());
    if (name == "inf") return literal(std::numeric_limits<double>::infinity());
    fail(syntax.offset, "'" + name + "' is not defined");
  }

  void declare(const Declaration& declared, const Expr& value) {
    if (declared.type && *declared.type != value.type()) {
      fail(declared.offset, fmt::format("'{}' is declared as {}, but is {}", declared.name,
                                        declared.type->to_string(), value.type().to_string()));
    }
    scope_[declared.name].push_back(value);
  }

  Expr close_scope(const Syntax& syntax) {
    Expr body = expression(syntax.children.back());
    for (const Declaration& declared : syntax.declarations) scope_[declared.name].pop_back();
    return body;
  }

  Expr bind(const Syntax& syntax) {
    std::vector<Binding> bindings;
    for (const Declaration& declared : syntax.declarations) {
      const Expr value = expression(syntax.children[bindings.size()]);
      bindings.push_back({variable(declared.name, value.type()), value});
      declare(declared, bindings.back().variable);
    }
    return let(std::move(bindings), close_scope(syntax));
  }

  Expr apply(const Syntax& function, const Exprs& arguments) {
    const auto& declarations = function.declarations;
    if (function.form != Syntax::Form::lambda || declarations.size() != arguments.size()) {
      fail(function.offset, fmt::format("expected a function of {} parameter(s)", arguments.size()));
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (declarations[i].name != declarations[j].name || declarations[i].name == "_") continue;
        fail(declarations[i].offset, "two parameters are named '" + declarations[i].name + "'");
      }
      declare(declarations[i], arguments[i]);
    }
    return close_scope(function);
  }

  static Expr builder(const Type& type, const Exprs& arguments) {
    const BuilderKind kind = as_builder(type)->kind;
    if (arguments.size() != 1) return make(NewBuilder{type, arguments});
    if (kind == BuilderKind::reduce) return merge(make(NewBuilder{type, {}}), arguments[0]);
    // An appender's argument is a hint of its size, which the compiler proves for itself.
    const bool is_hint = kind == BuilderKind::append && arguments[0].type() == ScalarKind::i64;
    return make(NewBuilder{type, is_hint ? Exprs() : arguments});
  }

  void expect_arity(const Syntax& syntax, std::size_t arity) const {
    if (syntax.children.size() == arity) return;
    fail(syntax.offset,
         fmt::format("{} takes {} argument(s), not {}", syntax.text, arity, syntax.children.size()));
  }

  Expr call(const Syntax& syntax) {
    const std::string& name = syntax.text;
    if (auto higher_order = call_with_function(syntax)) return *higher_order;
    if (name == "check") return checked(syntax);
    const Exprs arguments = expressions(syntax);
    if (name == "zip") return zip(arguments);
    if (const auto builtin = builtins().find(name); builtin != builtins().end()) {
      expect_arity(syntax, builtin->second.arity);
      return builtin->second.build(arguments);
    }
    if (const auto op = find_binary(name); op && (name != "-" || arguments.size() == 2)) {
      expect_arity(syntax, 2);
      return binary(*op, arguments[0], arguments[1]);
    }
    const auto op = find_unary(name);
    const auto kind = text::find_scalar_kind(name);
    if (!op && !kind) fail(syntax.offset, "there is no function '" + name + "'");
    expect_arity(syntax, 1);
    if (kind) return cast(*kind, arguments[0]);
    const auto value = literal_value(arguments[0]);
    const Expr applied = unary(op.value(), arguments[0]);
    return value && name == "-" ? literal(ir::apply(UnaryOp::negate, *value)) : applied;
  }

  std::optional<Expr> call_with_function(const Syntax& syntax) {
    const std::string& name = syntax.text;
    if (name != "for" && name != "iterate" && name != "sort" && name != "map" && name != "filter")
      return std::nullopt;
    expect_arity(syntax, name == "for" ? 3 : 2);
    const Expr first = expression(syntax.children[0]);
    const auto function = [&](const auto&... arguments) {
      return apply(syntax.children.back(), {arguments...});
    };
    if (name == "for") return for_each(first, expression(syntax.children[1]), function);
    if (name == "iterate") return iterate(first, function);
    if (name == "sort") return sort(first, function);
    return name == "map" ? ops::map(first, function) : ops::filter(first, function);
  }

  // check(condition, value, code, "operation", "message", details...)
  Expr checked(const Syntax& syntax) {
    const std::vector<Syntax>& parts = syntax.children;
    const auto code = parts.size() < 5 ? std::nullopt : find_error_code(parts[2].text);
    if (!code || parts[3].form != Syntax::Form::string || parts[4].form != Syntax::Form::string) {
      fail(syntax.offset,
           R"(expected check(condition, value, invalid_value, "operation", "message", details...))");
    }
    const Expr condition = expression(parts[0]);
    const Expr value = expression(parts[1]);
    return check(condition, value, {*code, parts[3].text, parts[4].text}, expressions(syntax, 5));
  }

  std::string_view source_;
  std::map<std::string, Exprs> scope_;
};

}  // namespace

Lambda parse(std::string_view source) {
  Lambda program = Elaborator(source).program(text::parse_syntax(source));
  verify(program);
  return program;
}

}  // namespace spotweld::ir
