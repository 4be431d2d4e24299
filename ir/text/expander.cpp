#include "ir/text/expander.h"

#include <fmt/format.h>

#include "ir/text/diagnostic.h"

namespace spotweld::ir::text {
namespace {

constexpr int kMaxMacroDepth = 32;
// Text with no macros takes a few steps for each byte. Macros and aliases may add this many.
constexpr std::size_t kStepsForEachByte = 8;
constexpr std::size_t kSpareSteps = 200'000;
// An argument adds a level when it is expanded, and so does the name of a function.
constexpr int kMaxDepth = kMaxHeight + 4;

}  // namespace

const Meaning* find_meaning(const Term& term) {
  for (const Scope* scope = term.scope; scope != nullptr; scope = scope->parent) {
    if (const auto found = scope->names.find(term->text); found != scope->names.end()) return &found->second;
  }
  return nullptr;
}

Expander::Step::Step(Expander& expander, const Term& term) : expander_(expander) {
  // A string makes a node for each byte.
  expander.steps_ += term->form == Syntax::Form::string ? 1 + term->text.size() : 1;
  if (expander.steps_ > kSpareSteps + kStepsForEachByte * expander.source_.size()) {
    expander.fail(term,
                  "the program grows too large as its macros, functions and aliases are expanded; "
                  "name with let what a macro reads more than once");
  }
  if (expander.depth_ == kMaxDepth) {
    expander.fail(
        term, fmt::format("once expanded, this nests more than {} deep; no macro or function may call itself",
                          kMaxHeight));
  }
  ++expander.depth_;
}

Expander::Expander(std::string_view source, const ProgramSyntax& program) : source_(source), scopes_(1) {
  for (const Syntax& macro : program.macros) {
    if (!macros_.emplace(macro.text, &macro).second)
      fail(at_top(macro), "two macros are named '" + macro.text + "'");
  }
}

Scope& Expander::open(const Scope& parent) {
  return scopes_.emplace_back(Scope{&parent, parent.macro, parent.call, {}});
}

Term Expander::expand(Term term) {
  while (true) {
    const Step step(*this, term);
    const Meaning* meaning = term->form == Syntax::Form::name ? find_meaning(term) : nullptr;
    if (const auto* argument = std::get_if<Term>(meaning)) {
      term = *argument;
      continue;
    }
    if (term->form != Syntax::Form::call) return term;
    const Term callee = expand(term[0]);
    const auto macro = find_macro(callee);
    if (!macro) return term;

    const std::vector<Syntax>& parameters = macro->syntax->names;
    if (parameters.size() != term.size() - 1)
      fail(term,
           fmt::format("{} takes {} argument(s), not {}", callee->text, parameters.size(), term.size() - 1));
    Scope& scope = open(*macro->scope);
    for (std::size_t i = 0; i < parameters.size(); ++i) scope.names.emplace(parameters[i].text, term[i + 1]);
    term = Term{macro->syntax, &scope}[0];
  }
}

std::optional<Term> Expander::find_macro(const Term& term) {
  const auto found = term->form == Syntax::Form::name ? macros_.find(term->text) : macros_.end();
  if (found == macros_.end()) return std::nullopt;
  int depth = 0;
  bool is_recursive = false;
  for (const Scope* scope = term.scope; scope->macro != nullptr; scope = scope->call.scope) {
    is_recursive |= scope->macro == found->second;
    ++depth;
  }
  if (is_recursive)
    fail(term, "the macro '" + term->text + "' calls itself, so its expansion would never end");
  if (depth == kMaxMacroDepth)
    fail(term, fmt::format("macros call each other more than {} deep", kMaxMacroDepth));
  return Term{found->second, &scopes_.emplace_back(Scope{nullptr, found->second, term, {}})};
}

void Expander::fail(const Term& term, const std::string& message) const {
  Term call = term;
  while (call.scope->macro != nullptr) call = call.scope->call;
  std::string notes;
  if (call.syntax != term.syntax) {
    notes = fmt::format("\nin the macro '{}', expanded from {}", term.scope->macro->text,
                        position_of(source_, call->offset)) +
            excerpt_at(source_, call->offset);
  }
  fail_at(source_, term->offset, message, notes);
}

}  // namespace spotweld::ir::text
