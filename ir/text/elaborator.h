#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/expr.h"
#include "ir/ops/registry.h"
#include "ir/text/expander.h"
#include "ir/text/holes.h"
#include "ir/text/parse.h"

namespace spotweld::ir::text {

using ops::Callable;

/// One reading of a program's syntax as IR. It resolves names, and finds types from the parameters forward.
class Elaborator {
 public:
  Elaborator(std::string_view source, const ProgramSyntax& syntax, const ParseOptions& options, Holes& holes);

  /// The body, as a program that is not yet verified.
  Lambda program();
  /// The body, as a type.
  Type type();

  /// Throws an error that shows where the last of `nodes` that has a place was written, or else the body.
  [[noreturn]] void fail_within(const Exprs& nodes, const std::string& message) const;

 private:
  // elaborator.cpp: values and types.
  Lambda bare_expression();
  Expr value(const Term& written);
  Exprs values(const Term& term, std::size_t first = 0);
  Expr build(const Term& term);
  Expr resolve(const Term& name);
  Expr structure(const Term& term);
  Expr vector(const Term& term);
  Expr instance(const Term& term);
  Expr let(const Term& term);
  Expr declared(const Term& name, const Expr& value);
  Expr ascribed(const Term& subject, const Term& type, const Expr& value);
  Type type(const Term& term);
  Type type(const Term& term, const std::function<Type(const Term&)>& hole);
  Type inferred(const Term& hole);
  Combiner combiner(const Term& written, const Type& type);

  // calls.cpp: functions.
  Expr call(const Term& term);
  Expr call_operation(const Term& callee, const Term& call);
  const ops::Operation& find_operation(const Term& callee, std::size_t arguments) const;
  Expr build_operation(const ops::Operation& operation, ops::Call arguments);
  Expr check(const Term& call, bool is_droppable);
  /// Reads with integer arithmetic that wraps, whatever the options.
  void read_wrapping(const std::function<void()>& read);
  Expr wrapping(const Term& call);
  Expr logical_cast(const Term& callee, const Term& call);
  void adopt_literals(const std::vector<Term>& written, ops::Role role, Exprs& values);
  Expr string(const Term& literal) const;
  /// What `read` gives. If it finds the value invalid, the error shows the literal.
  Expr refusing_literal(const Term& literal, const std::function<Expr()>& read) const;
  Callable callable(const Term& written);
  Callable threading(const Expr& builder, Callable body);
  Expr apply(const Term& lambda, const std::vector<Meaning>& arguments);

  const ProgramSyntax& syntax_;
  const ParseOptions& options_;
  Expander expander_;
  Holes& holes_;
  bool checks_overflow_;
  double table_numbers_ = 0;  ///< In the tables that operations have made so far.
  ExprMap<Term> places_;
  ExprMap<Expr> threaded_;  ///< For the builder that each enclosing `for` was given, its parameter.
};

}  // namespace spotweld::ir::text
