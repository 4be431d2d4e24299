#include "ir/core/print.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "ir/core/build.h"
#include "ir/core/combiner.h"
#include "ir/core/spelling.h"
#include "ir/core/traverse.h"

namespace spotweld::ir {
namespace {

constexpr int kAtomPrecedence = text::kPrefixPrecedence + 1;
constexpr std::size_t kLongestInline = 70;

std::string new_line(int indent) { return '\n' + std::string(2 * static_cast<std::size_t>(indent), ' '); }
bool is_long(const std::string& text) {
  return text.size() > kLongestInline || text.find('\n') != std::string::npos;
}
bool is_literal(const Expr& expr, bool value) { return literal_value(expr) == Scalar::of(value); }

std::string_view logical_symbol(const If& node) {
  if (is_literal(node.on_false.body, false)) return "&&";
  return is_literal(node.on_true.body, true) ? "||" : "";
}

int precedence_of(const Expr& expr) {
  if (expr.as<Let>() != nullptr) return 0;
  int level = 0;
  if (const auto* binary = expr.as<Binary>()) level = text::precedence(name_of(binary->op));
  if (const auto* branch = expr.as<If>()) level = text::precedence(logical_symbol(*branch));
  if (const auto* unary = expr.as<Unary>(); unary != nullptr && unary->op <= UnaryOp::invert)
    level = text::kPrefixPrecedence;
  return level == 0 ? kAtomPrecedence : level;
}

bool is_plain_name(const std::string& name) {
  const auto is_word = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, is_word) && !text::is_reserved(name);
}

// The text of a vector of literals of `kind`, if it reads as text.
std::optional<std::string> spelled(const MakeVector& node, ScalarKind kind) {
  std::string text;
  for (const Expr& value : node.values) {
    const auto letter = literal_value(value);
    if (!letter || letter->kind != kind || letter->bits < ' ' || letter->bits > '~') return std::nullopt;
    text += letter->as<char>();
  }
  return text;
}

std::string with_body(const std::string& head, const std::string& body, int indent) {
  return head + (is_long(body) ? new_line(indent + 1) : " ") + body;
}

}  // namespace

class Printer::NodePrinter {
 public:
  NodePrinter(Printer& printer, const Expr& expr, int indent)
      : printer_(printer), expr_(expr), indent_(indent) {}

  std::string operator()(const Literal& node) const { return to_text(node.value); }
  std::string operator()(const Variable& /*node*/) const { return printer_.name(expr_); }
  std::string operator()(const Input& node) const { return "<" + node.type.to_string() + ">"; }
  std::string operator()(const Cast& node) const { return call(name_of(node.kind)); }
  std::string operator()(const Iterate& /*node*/) const { return call("iterate"); }
  std::string operator()(const MakeStruct& /*node*/) const { return "{" + parts() + "}"; }
  std::string operator()(const Bitcast& node) const {
    return call("bitcast[" + Type(node.kind).to_string() + "]");
  }
  std::string operator()(const Hash& /*node*/) const { return call("hash"); }
  std::string operator()(const WithValues& /*node*/) const { return call("withvalues"); }
  std::string operator()(const Length& /*node*/) const { return call("len"); }
  std::string operator()(const Slice& /*node*/) const { return call("slice"); }
  std::string operator()(const Zip& /*node*/) const { return call("zip"); }
  std::string operator()(const Segments& /*node*/) const { return call("segments"); }
  std::string operator()(const Range& /*node*/) const { return call("rangeiter"); }
  std::string operator()(const Sort& /*node*/) const { return call("sort"); }
  std::string operator()(const Find& /*node*/) const { return call("find"); }
  std::string operator()(const Entries& /*node*/) const { return call("tovec"); }
  std::string operator()(const Merge& /*node*/) const { return call("merge"); }
  std::string operator()(const Result& /*node*/) const { return call("result"); }

  std::string operator()(const Bytewise& node) const {
    constexpr std::array kNames = {"firstword", "samebytes", "comparebytes", "findbytes"};
    return call(kNames.at(static_cast<std::size_t>(node.op)));
  }

  std::string operator()(const Lookup& node) const {
    return call(node.is_proved ? "@(in_bounds: true) lookup" : "lookup");
  }

  std::string operator()(const Tabulate& node) const {
    const std::string extents = list(node.extents);
    return "tabulate(" + extents + ", " + printer_.print(node.body, indent_) + ")";
  }

  std::string operator()(const Index& node) const {
    std::string text = (node.is_unchecked ? "uncheckedindex(" : "index(") + operand(node.vector, 1);
    text += ", " + list(node.extents);
    return text + ", " + list(node.indices) + ")";
  }

  std::string operator()(const MatMul& node) const {
    std::string text = "matmul(" + operand(node.left, 1);
    text += ", " + operand(node.right, 1);
    text += ", " + list(node.extents);
    return text + ", " + list(node.strides) + ")";
  }

  std::string operator()(const As& node) const {
    if (node.type == node.operand.type()) return call("as[" + node.type.to_string_with_origins() + "]");
    const auto* bytes = node.type.is_string() ? node.operand.as<MakeVector>() : nullptr;
    const auto text = bytes != nullptr ? spelled(*bytes, ScalarKind::u8) : std::nullopt;
    return text ? "str(" + text::quote(*text) + ")" : call("as[" + node.type.to_string() + "]");
  }

  std::string operator()(const MakeVector& node) const {
    const auto text = spelled(node, ScalarKind::i8);
    return text ? text::quote(*text) : "[" + parts() + "]";
  }

  std::string operator()(const Extern& node) const {
    return call("cudf[" + field_name_to_text(node.name) + ", " + node.type.to_string() + "]");
  }

  std::string operator()(const Let& node) const {
    std::string text;
    for (const auto& [variable, value] : node.bindings) {
      const std::string printed = operand(value, 1);
      text += "let " + printer_.name(variable) + " = " + printed + ";" + new_line(indent_);
    }
    return text + printer_.print(node.body, indent_);
  }

  std::string operator()(const Unary& node) const {
    if (node.op > UnaryOp::invert) return call(name_of(node.op));
    return std::string(name_of(node.op)) + operand(node.operand, kAtomPrecedence);
  }

  std::string operator()(const Binary& node) const {
    const std::string_view name = name_of(node.op);
    return text::precedence(name) == 0 ? call(name) : infix(node.left, name, node.right);
  }

  std::string operator()(const If& node) const {
    if (const std::string_view symbol = logical_symbol(node); !symbol.empty()) {
      return infix(node.condition, symbol, symbol == "&&" ? node.on_true.body : node.on_false.body);
    }
    const std::string condition = operand(node.condition, 1);
    const std::string on_true = printer_.print(node.on_true.body, indent_ + 1);
    const std::string on_false = printer_.print(node.on_false.body, indent_ + 1);
    const std::string gap = is_long(on_true + on_false) ? "," + new_line(indent_ + 1) : ", ";
    return "if(" + condition + gap + on_true + gap + on_false + ")";
  }

  std::string operator()(const Check& node) const {
    std::string text = (node.is_droppable ? "require(" : "check(") + operand(node.condition, 1);
    text += ", " + operand(node.value, 1) + ", " + std::string(name_of(node.failure.code)) + "," +
            new_line(indent_ + 2) + text::quote(node.failure.operation) + ", " +
            text::quote(node.failure.message);
    for (const Expr& detail : node.details) text += ", " + operand(detail, 1);
    return text + ")";
  }

  std::string operator()(const GetField& node) const {
    const std::vector<std::string>& names = node.structure.type().field_names();
    const bool by_name = !names.empty() && is_plain_name(names[node.index]);
    return operand(node.structure, kAtomPrecedence) + "." +
           (by_name ? names[node.index] : "$" + std::to_string(node.index));
  }

  std::string operator()(const NewBuilder& node) const {
    return node.arguments.empty() ? node.type.to_string() : call(node.type.to_string());
  }

  std::string operator()(const For& node) const {
    std::string text = "for(" + printer_.print_inputs(node, indent_);
    text += ", " + operand(node.builder, 1);
    return text + ", " + printer_.print_body(node, indent_) + ")";
  }

 private:
  [[nodiscard]] std::string operand(const Expr& expr, int lowest) const {
    if (precedence_of(expr) >= lowest) return printer_.print(expr, indent_);
    const std::string text = printer_.print(expr, indent_ + 1);
    return "(" + (expr.as<Let>() != nullptr ? new_line(indent_ + 1) : "") + text + ")";
  }

  [[nodiscard]] std::string infix(const Expr& left, std::string_view symbol, const Expr& right) const {
    const std::string first = operand(left, text::precedence(symbol));
    return first + " " + std::string(symbol) + " " + operand(right, text::precedence(symbol) + 1);
  }

  [[nodiscard]] std::string list(const Exprs& values) const { return printer_.print(tuple(values), indent_); }

  [[nodiscard]] std::string parts() const {
    std::string text;
    const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
    for_each_part(
        expr_.data().node, [&](const Expr& part) { add(operand(part, 1)); },
        [&](const Lambda& lambda) { add(printer_.print(lambda, indent_)); });
    return text;
  }

  [[nodiscard]] std::string call(std::string_view name) const {
    return std::string(name) + "(" + parts() + ")";
  }

  Printer& printer_;
  const Expr& expr_;
  int indent_;
};

std::string Printer::print(const Expr& expr, int indent) {
  return std::visit(NodePrinter(*this, expr, indent), expr.data().node);
}

std::string Printer::print(const Lambda& lambda, int indent) {
  std::string head;
  for (const Expr& parameter : lambda.parameters) {
    head += (head.empty() ? "" : ", ") + name(parameter) + ": " + parameter.type().to_string();
  }
  return with_body("|" + head + "|", print(lambda.body, indent + 1), indent);
}

std::string Printer::print_inputs(const For& loop, int indent) {
  return print(loop.inputs.size() == 1 ? loop.inputs[0] : zip(loop.inputs), indent + 1);
}

std::string Printer::print_body(const For& loop, int indent) {
  const std::string element = loop.inputs.size() == 1 ? name(loop.element(0)) : unique_name("x");
  for (std::size_t i = 0; loop.inputs.size() > 1 && i < loop.inputs.size(); ++i) {
    names_.insert_or_assign(loop.element(i), element + ".$" + std::to_string(i));
  }
  std::string head = "|" + name(loop.builder_parameter());
  head += ", " + name(loop.index()) + ", " + element + "|";
  return with_body(head, print(loop.body.body, indent + 1), indent);
}

const std::string& Printer::name(const Expr& variable) {
  const auto [entry, is_new] = names_.try_emplace(variable);
  if (is_new) entry->second = unique_name(variable.as<Variable>()->name);
  return entry->second;
}

std::string Printer::unique_name(const std::string& hint) {
  std::string base =
      hint.empty() || std::isdigit(static_cast<unsigned char>(hint[0])) != 0 ? "_" + hint : hint;
  std::ranges::replace_if(
      base, [](unsigned char c) { return c >= 0x80 || (std::isalnum(c) == 0 && c != '$'); }, '_');
  std::string name = base;
  while (text::is_reserved(name) || name == "nan" || name == "inf" || !taken_.insert(name).second) {
    name = base + std::to_string(++next_suffix_[base]);
  }
  return name;
}

std::string to_text(const Lambda& program) { return Printer().print(program); }

std::string to_text(const Combiner& combiner) {
  const CustomCombiner* custom = combiner.custom.get();
  if (custom == nullptr) return std::string(name_of(combiner.op));
  if (!custom->name.empty()) return custom->name;
  // A type stands on one line.
  std::string text = custom->is_commutative ? "commutative(" : "associative(";
  const std::string finish = custom->finish ? ", " + to_text(*custom->finish) : "";
  for (const char c : Printer().print(custom->identity) + ", " + to_text(custom->function) + finish) {
    const bool is_gap = c == ' ' || c == '\n';
    if (!is_gap || text.back() != ' ') text += is_gap ? ' ' : c;
  }
  return text + ")";
}

std::string field_name_to_text(const std::string& name) {
  return is_plain_name(name) ? name : text::quote(name);
}

std::string to_text(Scalar value) {
  const std::string cast_name(name_of(value.kind));
  std::string text = to_string(value);
  if (is_float(value.kind)) {
    const bool is_single = value.kind == ScalarKind::f32;
    if (!std::isfinite(convert(value, ScalarKind::f64).as<double>()))
      return is_single ? "f32(" + text + ")" : text;
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return is_single ? text + "f" : text;
  }
  // clang-format off
  switch (value.kind) {
    case ScalarKind::boolean: case ScalarKind::i32: return text;
    case ScalarKind::i8: return text + "c";
    case ScalarKind::i16: return text + "si";
    case ScalarKind::i64: return text + "L";
    default: return cast_name + "(" + std::to_string(value.as<std::int64_t>()) + "L)";
  }
  // clang-format on
}

}  // namespace spotweld::ir
