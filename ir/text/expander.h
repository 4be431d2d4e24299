#pragma once

// Scopes, and macros, which expand as they are read. A macro's argument keeps the scope of its call, and the
// body sees only the parameters, so neither can capture a name of the other.

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include <spotweld/error.h>

#include "ir/core/expr.h"
#include "ir/text/syntax.h"

namespace spotweld::ir::text {

struct Scope;

/// Syntax, and the scope in which to read it.
struct Term {
  const Syntax* syntax = nullptr;
  const Scope* scope = nullptr;

  const Syntax* operator->() const { return syntax; }
  [[nodiscard]] std::size_t size() const { return syntax->children.size(); }
  Term operator[](std::size_t child) const { return {&syntax->children[child], scope}; }
};

/// What a name stands for: a value, or else a macro's argument or a function, which is read at each use.
using Meaning = std::variant<Expr, Term>;

struct Scope {
  const Scope* parent = nullptr;
  const Syntax* macro = nullptr;  ///< The macro in whose body this lies, if any,
  Term call;                      ///< and where that was called.
  std::unordered_map<std::string_view, Meaning> names;
};

/// What the name `term` stands for, or null.
const Meaning* find_meaning(const Term& term);

class Expander {
 public:
  /// Counts one step of reading and, while it lives, one level of nesting. Refuses too many of either.
  class Step {
   public:
    Step(Expander& expander, const Term& term);
    ~Step() { --expander_.depth_; }
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;

   private:
    Expander& expander_;
  };

  Expander(std::string_view source, const ProgramSyntax& program);

  /// Syntax that no name is in scope for.
  [[nodiscard]] Term at_top(const Syntax& syntax) const { return {&syntax, &scopes_.front()}; }
  /// A new scope inside `parent`. It lives as long as the expander.
  Scope& open(const Scope& parent);

  /// Replaces `term` for as long as it is a call of a macro, or a name that stands for syntax.
  Term expand(Term term);

  /// The macro that the name `term` stands for, as a lambda with a new scope for this call of it.
  std::optional<Term> find_macro(const Term& term);

  /// Throws an error that shows `term`, and the call that it was expanded from.
  [[noreturn]] void fail(const Term& term, const std::string& message) const;

  /// Gives what `build` does, and shows any type error of its at `term`. An unknown zone is a fault of a type
  /// too.
  auto located(const Term& term, const auto& build) const {
    try {
      return build();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::type_mismatch && error.operation() != "time zone") throw;
      fail(term, error.what());
    }
  }

 private:
  std::string_view source_;
  std::unordered_map<std::string_view, const Syntax*> macros_;
  std::deque<Scope> scopes_;
  std::size_t steps_ = 0;
  int depth_ = 0;
};

}  // namespace spotweld::ir::text
