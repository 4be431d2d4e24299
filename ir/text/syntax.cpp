#include "ir/text/syntax.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "ir/text/lexer.h"

namespace spotweld::ir::text {
namespace {

// Every later stage recurses over the tree, perhaps on a host's small stack.
constexpr int kMaxHeight = 256;

std::optional<BuilderKind> find_builder_kind(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(BuilderKind::partition); ++i) {
    if (name_of(static_cast<BuilderKind>(i)) == name) return static_cast<BuilderKind>(i);
  }
  return std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view source) : source_(source), tokens_(tokenize(source)) {}

  Syntax expression() {
    const Nesting nesting(*this);
    if (peek().kind == Token::Kind::name && peek().text == "let") return let();
    if (sees("|") || sees("||")) return lambda();
    return infix(1);
  }

  Type type() {
    const Nesting nesting(*this);
    const std::size_t offset = peek().offset;
    try {
      return type_at_token();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::type_mismatch) throw;
      fail_at(source_, offset, error.what());
    }
  }

  void expect_end() const {
    if (peek().kind != Token::Kind::end) expected("the end of the text");
  }

 private:
  class Nesting {
   public:
    explicit Nesting(Parser& parser) : parser_(parser) { parser.limit(++parser.depth_); }
    ~Nesting() { --parser_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Parser& parser_;
  };

  void limit(int height) const {
    if (height <= kMaxHeight) return;
    fail_at(source_, peek().offset,
            "this nests more than " + std::to_string(kMaxHeight) + " deep; name its parts with let");
  }

  [[nodiscard]] const Token& peek() const { return tokens_[next_]; }
  const Token& take() { return tokens_[peek().kind == Token::Kind::end ? next_ : next_++]; }
  [[nodiscard]] bool sees(std::string_view symbol) const {
    return peek().kind == Token::Kind::symbol && peek().text == symbol;
  }

  bool accept(std::string_view symbol) {
    const bool found = sees(symbol);
    if (found) take();
    return found;
  }

  [[noreturn]] void expected(const std::string& what) const {
    const std::string found =
        peek().kind == Token::Kind::end ? "the text ends" : "found '" + peek().text + "'";
    fail_at(source_, peek().offset, "expected " + what + ", but " + found);
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) expected("'" + std::string(symbol) + "'");
  }

  // Items with commas between them, and perhaps after the last, up to `close`.
  template <class Item>
  std::vector<Item> list(Item (Parser::*item)(), std::string_view close) {
    std::vector<Item> items;
    while (!accept(close)) {
      items.push_back((this->*item)());
      if (!sees(close) && !accept(",")) expected("',' or '" + std::string(close) + "'");
    }
    return items;
  }

  template <class... Children>
  [[nodiscard]] Syntax with(Syntax node, Children... children) const {
    (node.children.push_back(std::move(children)), ...);
    for (const Syntax& child : node.children) node.height = std::max(node.height, child.height + 1);
    limit(node.height);
    return node;
  }

  Type type_at_token() {
    if (accept("{")) return Type::structure(list(&Parser::type, "}"));
    const std::string& name = peek().text;
    const auto scalar = find_scalar_kind(name);
    const auto builder = find_builder_kind(name);
    if (peek().kind != Token::Kind::name || (!scalar && !builder && name != "vec" && name != "dict"))
      expected("a type");
    take();
    if (scalar) return *scalar;
    expect("[");
    Type parsed = type();
    if (builder) {
      parsed = rest_of_builder(*builder, parsed);
    } else if (name == "dict") {
      expect(",");
      parsed = Type::dictionary(parsed, type());
    } else {
      parsed = Type::vector(parsed);
    }
    expect("]");
    return parsed;
  }

  Type rest_of_builder(BuilderKind kind, const Type& first) {
    BuilderType builder{kind, first};
    if (kind == BuilderKind::hashed) {
      expect(",");
      builder.key = first;
      builder.value = type();
    }
    if (combines(kind)) {
      expect(",");
      const auto op = find_binary(peek().text);
      if (!op || !is_combiner(*op)) expected("+, *, min or max");
      take();
      builder.combiner = *op;
    }
    return builder_type(builder);
  }

  Declaration declaration() {
    if (peek().kind != Token::Kind::name || is_reserved(peek().text)) expected("a new name");
    const Token& name = take();
    return {name.text, accept(":") ? std::optional(type()) : std::nullopt, name.offset};
  }

  Syntax let() {
    Syntax node{Syntax::Form::let, peek().offset};
    while (peek().kind == Token::Kind::name && peek().text == "let") {
      take();
      node.declarations.push_back(declaration());
      expect("=");
      node.children.push_back(expression());
      expect(";");
    }
    return with(std::move(node), expression());
  }

  Syntax lambda() {
    Syntax node{Syntax::Form::lambda, peek().offset};
    if (take().text == "|") node.declarations = list(&Parser::declaration, "|");
    return with(std::move(node), expression());
  }

  Syntax infix(int lowest) {
    Syntax left = prefix();
    while (peek().kind == Token::Kind::symbol && precedence(peek().text) >= lowest) {
      const Token& op = take();
      left = with({Syntax::Form::call, op.offset, op.text}, std::move(left), infix(precedence(op.text) + 1));
    }
    return left;
  }

  Syntax prefix() {
    if (!sees("-") && !sees("!")) return fields(primary());
    const Nesting nesting(*this);
    const Token& op = take();
    if (op.text == "-" && peek().kind == Token::Kind::number) {
      return {Syntax::Form::number, op.offset, "", parse_number(source_, take(), true)};
    }
    return with({Syntax::Form::call, op.offset, op.text}, prefix());
  }

  Syntax fields(Syntax node) {
    while (accept(".")) {
      const std::string& name = peek().text;
      const char* end = name.data() + name.size();
      std::uint32_t index = 0;
      const auto read =
          name.starts_with('$') ? std::from_chars(name.data() + 1, end, index) : std::from_chars_result{};
      if (read.ptr != end || read.ec != std::errc()) expected("a field such as $0");
      node = with({Syntax::Form::field, take().offset, "", Scalar::of(index)}, std::move(node));
    }
    return node;
  }

  Syntax primary() {
    const Token& token = peek();
    Syntax node{Syntax::Form::name, token.offset, token.text};
    if (accept("(")) {
      node = expression();
      expect(")");
    } else if (accept("{") || accept("[")) {
      node.form = token.text == "{" ? Syntax::Form::structure : Syntax::Form::vector;
      node.children = list(&Parser::expression, token.text == "{" ? "}" : "]");
    } else if (token.kind == Token::Kind::number) {
      node.form = Syntax::Form::number;
      node.number = parse_number(source_, take(), false);
    } else if (token.kind == Token::Kind::string) {
      node.form = Syntax::Form::string;
      take();
    } else if (token.kind != Token::Kind::name) {
      expected("an expression");
    } else if (find_builder_kind(token.text)) {
      node.form = Syntax::Form::builder;
      node.type = type();
      if (accept("(")) node.children = list(&Parser::expression, ")");
    } else if (take(); accept("(")) {
      node.form = Syntax::Form::call;
      node.children = list(&Parser::expression, ")");
    }
    return with(std::move(node));
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

int precedence(std::string_view symbol) {
  static const std::map<std::string_view, int> kLevels = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {"<=", 7},
      {">", 7},  {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kLevels.find(symbol);
  return found == kLevels.end() ? 0 : found->second;
}

bool is_reserved(std::string_view name) {
  return name == "let" || name == "true" || name == "false" || find_builder_kind(name);
}

std::optional<ScalarKind> find_scalar_kind(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(ScalarKind::f64); ++i) {
    if (name_of(static_cast<ScalarKind>(i)) == name) return static_cast<ScalarKind>(i);
  }
  return std::nullopt;
}

Syntax parse_syntax(std::string_view source) {
  Parser parser(source);
  Syntax syntax = parser.expression();
  parser.expect_end();
  return syntax;
}

}  // namespace spotweld::ir::text

spotweld::Type spotweld::parse_type(std::string_view text) {
  ir::text::Parser parser(text);
  Type type = parser.type();
  parser.expect_end();
  return type;
}
