#include "runtime/graph/dot.h"

#include <string_view>

#include <fmt/format.h>

#include "ir/core/build.h"
#include "ir/core/print.h"
#include "ir/core/traverse.h"
#include "runtime/system/unicode.h"

namespace spotweld::runtime {
namespace {

using namespace ir;

constexpr std::string_view kInputStyle = R"(style="rounded,filled", fillcolor="#d9ead3")";
constexpr std::string_view kLoopStyle = R"(style=filled, fillcolor="#cfe2f3")";
constexpr std::string_view kValueStyle = "style=solid";

constexpr int kMostColumns = 80;
constexpr int kMostLines = 14;

std::string escaped(char32_t character, bool is_unicode) {
  if (character == '"' || character == '\\') return {'\\', static_cast<char>(character)};
  if (character == '&') return "&amp;";  // Graphviz reads HTML's entities even in a plain label.
  if (character < ' ' || character == 0x7F || (character > 0x7F && !is_unicode))
    return fmt::format(R"(\\x{:02x})", static_cast<unsigned>(character));
  std::string text;
  io::append_utf8(text, character);
  return text;
}

// Left-aligned, wrapped, and cut short if it is long. No node is a record, so only `escaped` has work to do.
std::string label(std::string_view text) {
  const std::optional<std::u32string> decoded = io::decode_utf8(text);
  std::u32string bytes;
  for (const unsigned char byte : decoded ? "" : text) bytes += byte;
  std::string quoted = "\"";
  int column = 0;
  int lines = 0;
  for (const char32_t character : decoded ? *decoded : bytes) {
    if (character == '\n' || column == kMostColumns) {
      quoted += R"(\l)";
      column = 0;
      if (++lines == kMostLines) return quoted + R"(...\l")";
    }
    if (character == '\n') continue;
    quoted += escaped(character, decoded.has_value());
    ++column;
  }
  return quoted + R"(\l")";
}

// The loop that `expr` is, or is the result of.
const For* loop_in(const Expr& expr) {
  const auto* taken = expr.as<Result>();
  return (taken != nullptr ? taken->builder : expr).as<For>();
}

bool is_loop(const Expr& expr) {
  return loop_in(expr) != nullptr || expr.as<Iterate>() != nullptr || expr.as<Sort>() != nullptr ||
         expr.as<Tabulate>() != nullptr || expr.as<MatMul>() != nullptr;
}

class Drawing {
 public:
  std::string draw(const Lambda& program) {
    draw_inputs(program);
    draw_value(variable("result", program.body.type()), program.body, ", peripheries=2");
    // An edge that stood in a frame would pull both its ends in.
    return "digraph program {\n  node [shape=box, fontname=\"monospace\", fontsize=10];\n" + nodes_ + edges_ +
           "}\n";
  }

 private:
  std::size_t add_node(const Expr& variable, const std::string& details, std::string_view style) {
    const std::string heading = printer_.print(variable) + ": " + variable.type().to_string();
    const std::size_t number = numbers_.emplace(variable, numbers_.size()).first->second;
    nodes_ += fmt::format("  n{} [label={}, {}];\n", number, label(heading + details), style);
    return number;
  }

  void draw_inputs(const Lambda& function) {
    for (const Expr& parameter : function.parameters) {
      // The printer changes a name that IR text could not hold.
      const std::string& given = parameter.as<Variable>()->name;
      add_node(parameter, printer_.print(parameter).starts_with(given) ? "" : '\n' + given, kInputStyle);
    }
  }

  void draw_value(const Expr& variable, const Expr& value, std::string_view more_style = "") {
    const Expr rest = draw_parts(draw_bindings(value));
    const std::size_t number =
        add_node(variable, '\n' + describe(rest),
                 fmt::format("{}{}", is_loop(rest) ? kLoopStyle : kValueStyle, more_style));
    for (const Expr& read : free_variables(rest))
      edges_ += fmt::format("  n{} -> n{};\n", numbers_.at(read), number);
  }

  std::string describe(const Expr& value) {
    const For* loop = loop_in(value);
    if (loop == nullptr) return printer_.print(value);
    std::string text = "for " + printer_.print_inputs(*loop, 0);
    text += "\ninto " + printer_.print(loop->builder);
    return text + '\n' + printer_.print_body(*loop, 0);
  }

  // Each of these draws some of an expression, and gives the rest, with variables for what it has drawn.

  Expr draw_bindings(Expr expr) {
    while (const auto* scope = expr.as<Let>()) {
      for (const auto& [variable, value] : scope->bindings) draw_value(variable, value);
      expr = Expr(scope->body);
    }
    return expr;
  }

  Expr draw_operand(const Expr& operand) {
    const Expr value = draw_bindings(operand);
    if (!is_loop(value)) return draw_parts(value);
    const Expr name = variable("loop", value.type());
    draw_value(name, value);
    return name;
  }

  Expr draw_parts(const Expr& expr) {
    if (const auto* taken = expr.as<Result>(); taken != nullptr && is_loop(expr))
      return make(Result{draw_parts(taken->builder)});
    int lambdas = 0;
    const auto draw_lambda = [&](const Lambda& lambda) {
      const char* const branch = ++lambdas == 1 ? "if true" : "if false";
      if (expr.as<For>() != nullptr || !traits(lambda.body).has_loop) return lambda;
      return draw_frame(lambda, expr.as<If>() != nullptr ? branch : "repeated");
    };
    return map_parts(expr, [this](const Expr& operand) { return draw_operand(operand); }, draw_lambda);
  }

  Lambda draw_frame(const Lambda& lambda, std::string_view title) {
    nodes_ += fmt::format("  subgraph cluster_{} {{\n  label={}; labeljust=l; style=dashed;\n", frames_++,
                          label(title));
    draw_inputs(lambda);
    Expr rest = draw_operand(lambda.body);
    nodes_ += "  }\n";
    return {lambda.parameters, std::move(rest)};
  }

  Printer printer_;
  ExprMap<std::size_t> numbers_;
  int frames_ = 0;
  std::string nodes_;
  std::string edges_;
};

}  // namespace

std::string to_dot(const Lambda& program) { return Drawing().draw(program); }

}  // namespace spotweld::runtime
