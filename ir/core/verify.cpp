#include "ir/core/verify.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/core/error.h"
#include "ir/core/traverse.h"

namespace spotweld::ir {
namespace {

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_program, "verify", message);
}

/// One state of one builder. Each `merge` or `for` uses up a token and makes the next of its lineage.
struct Token {
  int id;
  int lineage;
  int depth;  ///< How many loops were open when it was made.
  Type type;
};

/// The builders in a value, in order.
using Tokens = std::vector<Token>;

class Verifier {
 public:
  explicit Verifier(Exprs& trail) : trail_(trail) {}

  Tokens visit_lambda(const Lambda& lambda, const Tokens& first_parameter) {
    for (const Expr& parameter : lambda.parameters) {
      bind(parameter, parameter.is(lambda.parameters[0]) ? first_parameter : Tokens());
    }
    Tokens tokens = visit(lambda.body);
    for (const Expr& parameter : lambda.parameters) scope_.erase(parameter);
    return tokens;
  }

 private:
  Tokens visit(const Expr& expr) {
    trail_.push_back(expr);
    Tokens tokens = std::visit([&](const auto& node) { return visit(expr, node); }, expr.data().node);
    trail_.pop_back();
    return tokens;
  }

  // Any other node holds no builder, except for a struct, which holds those of its fields.
  Tokens visit(const Expr& expr, const auto& /*node*/) {
    Tokens all;
    for_each_part(
        expr.data().node,
        [&](const Expr& operand) {
          for (Token& token : visit(operand)) all.push_back(std::move(token));
        },
        [&](const Lambda& lambda) { visit_repeated(lambda, {}, "sort"); });
    return all;
  }

  Tokens visit(const Expr& expr, const Variable& node) {
    const auto found = scope_.find(expr);
    if (found == scope_.end()) refuse("'" + node.name + "' is read outside its scope");
    return found->second;
  }

  static Tokens visit(const Expr& /*expr*/, const Range& /*node*/) {
    refuse("rangeiter stands only as the input of a for loop");
  }

  Tokens visit(const Expr& /*expr*/, const Let& node) {
    for (const Binding& binding : node.bindings) bind(binding.variable, visit(binding.value));
    Tokens tokens = visit(node.body);
    for (const Binding& binding : node.bindings) scope_.erase(binding.variable);
    return tokens;
  }

  Tokens visit(const Expr& /*expr*/, const If& node) {
    visit(node.condition);
    const auto before = std::ssize(use_order_);
    Tokens tokens = advance(visit(node.on_true.body));
    const std::vector<int> on_true(use_order_.begin() + before, use_order_.end());
    for (const int id : on_true) used_.erase(id);
    const Tokens others = advance(visit(node.on_false.body));
    used_.insert(on_true.begin(), on_true.end());
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].lineage != others[i].lineage) tokens[i].lineage = next_id_++;
    }
    return tokens;
  }

  Tokens visit(const Expr& /*expr*/, const GetField& node) {
    return builders_of_field(visit(node.structure), node.structure.type(), node.index);
  }

  Tokens visit(const Expr& /*expr*/, const NewBuilder& node) {
    for (const Expr& argument : node.arguments) visit(argument);
    const int id = next_id_++;
    return {{id, id, depth_, node.type}};
  }

  Tokens visit(const Expr& /*expr*/, const Merge& node) {
    const Tokens tokens = visit(node.builder);
    visit(node.value);
    return advance(tokens);
  }

  Tokens visit(const Expr& /*expr*/, const Result& node) {
    advance(visit(node.builder));
    return {};
  }

  Tokens visit(const Expr& /*expr*/, const Iterate& node) {
    return visit_repeated(node.step, visit(node.initial), "iterate");
  }

  Tokens visit(const Expr& /*expr*/, const For& node) {
    for (const Expr& input : node.inputs) {
      if (input.as<Range>() != nullptr) {
        for_each_child(input, [&](const Expr& bound) { visit(bound); });
      } else {
        visit(input);
      }
    }
    return visit_repeated(node.body, visit(node.builder), "for");
  }

  Tokens visit_repeated(const Lambda& lambda, const Tokens& given, const std::string& construct) {
    Tokens tokens = advance(given);
    ++depth_;
    Tokens inside = tokens;
    for (Token& token : inside) token = {next_id_++, token.lineage, depth_, token.type};
    const Tokens returned = advance(visit_lambda(lambda, inside));
    --depth_;
    if (!std::ranges::equal(returned, tokens, {}, &Token::lineage, &Token::lineage)) {
      refuse("the function of '" + construct +
             "' must give back the builders that it was given, each in its place");
    }
    return tokens;
  }

  Tokens advance(Tokens tokens) {
    for (Token& token : tokens) {
      if (token.depth != depth_)
        refuse("a loop uses the " + token.type.to_string() +
               " from outside it; use the loop's own parameter");
      if (!used_.insert(token.id).second)
        refuse("the " + token.type.to_string() + " is used twice; go on with what its first use gave");
      use_order_.push_back(std::exchange(token.id, next_id_++));
    }
    return tokens;
  }

  void bind(const Expr& variable, Tokens tokens) {
    if (!ever_bound_.insert(variable).second)
      refuse("'" + variable.as<Variable>()->name + "' is bound twice");
    scope_.emplace(variable, std::move(tokens));
  }

  Exprs& trail_;
  ExprMap<Tokens> scope_;
  ExprSet ever_bound_;
  std::set<int> used_;
  std::vector<int> use_order_;
  int next_id_ = 0;
  int depth_ = 0;
};

}  // namespace

void verify(const Lambda& program) {
  Exprs trail;
  verify(program, trail);
}

void verify(const Lambda& program, Exprs& trail) {
  for (const Expr& parameter : program.parameters) {
    if (holds_builder(parameter.type()))
      refuse("a program cannot take the builder " + parameter.type().to_string());
  }
  if (holds_builder(program.body.type())) {
    refuse("a program cannot give the builder " + program.body.type().to_string() + "; take its result");
  }
  Verifier(trail).visit_lambda(program, {});
}

}  // namespace spotweld::ir
