#include "ir/text/grammar.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/core/spelling.h"
#include "ir/text/diagnostic.h"
#include "ir/text/lexer.h"

namespace spotweld::ir::text {
namespace {

using Form = Syntax::Form;

class Parser {
 public:
  explicit Parser(std::string_view source) : source_(source), tokens_(tokenize(source)) {}

  ProgramSyntax program(Syntax (Parser::*body)()) {
    ProgramSyntax parsed;
    while (sees("type") || sees("macro")) {
      const bool is_alias = take().text == "type";
      const Syntax name = new_name();
      if (is_alias) {
        expect("=");
        parsed.aliases.push_back(type());
        aliases_[name.text] = parsed.aliases.size() - 1;
      } else {
        parsed.macros.push_back(macro(name));
      }
      expect(";");
    }
    parsed.body = (this->*body)();
    if (peek().kind != Token::Kind::end) expected("the end of the text");
    return parsed;
  }

  Syntax expression() {
    const Nesting nesting(*this);
    annotations();
    if (sees("let")) return let();
    if (sees("|") || sees("||")) return lambda();
    if ((sees("+") || sees("*")) && (sees(",", 1) || sees(")", 1) || sees("]", 1))) return name_of(take());
    return infix(1);
  }

  Syntax type() {
    const Nesting nesting(*this);
    const std::size_t offset = peek().offset;
    std::string origin = annotations();
    Syntax node = plain_type();
    if (!origin.empty()) node = with({Form::origin, offset, std::move(origin)}, std::move(node));
    while (sees("?")) node = with({Form::nullable, take().offset}, std::move(node));
    return node;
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
            fmt::format("this nests more than {} deep; name its parts with let", kMaxHeight));
  }

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[peek().kind == Token::Kind::end ? next_ : next_++]; }
  [[nodiscard]] bool sees_name(std::size_t ahead = 0) const { return peek(ahead).kind == Token::Kind::name; }
  [[nodiscard]] bool sees(std::string_view text, std::size_t ahead = 0) const {
    return peek(ahead).kind != Token::Kind::string && peek(ahead).text == text;
  }
  // A field's name, or a function's of the host: in quotes, it may be any text.
  [[nodiscard]] bool sees_any_name(std::size_t ahead = 0) const {
    return peek(ahead).kind == Token::Kind::string ||
           (sees_name(ahead) && !peek(ahead).text.starts_with('$'));
  }
  [[nodiscard]] bool sees_label(std::size_t ahead = 0) const {
    return sees_any_name(ahead) && sees(":", ahead + 1);
  }

  bool accept(std::string_view text) {
    const bool found = sees(text);
    if (found) take();
    return found;
  }

  [[noreturn]] void expected(const std::string& what) const {
    const std::string found =
        peek().kind == Token::Kind::end ? "the text ends" : "found '" + peek().text + "'";
    fail_at(source_, peek().offset, "expected " + what + ", but " + found);
  }

  void expect(std::string_view text) {
    if (!accept(text)) expected("'" + std::string(text) + "'");
  }

  // Items with commas between them, and perhaps after the last, up to `close`.
  void each_item(std::string_view close, const auto& item) {
    while (!accept(close)) {
      item();
      if (!sees(close) && !accept(",")) expected("',' or '" + std::string(close) + "'");
    }
  }

  void list(std::vector<Syntax>& items, Syntax (Parser::*item)(), std::string_view close) {
    each_item(close, [&] { items.push_back((this->*item)()); });
  }

  template <class... Children>
  [[nodiscard]] Syntax with(Syntax node, Children... children) const {
    (node.children.push_back(std::move(children)), ...);
    for (const Syntax& child : node.children) node.height = std::max(node.height, child.height + 1);
    limit(node.height);
    return node;
  }

  static Syntax name_of(const Token& token) { return {Form::name, token.offset, token.text}; }

  // Gives the origin, if one is among them.
  std::string annotations() {
    std::string origin;
    while (accept("@")) {
      expect("(");
      each_item(")", [&] {
        if (sees("origin")) origin = peek(2).text;
        annotation();
      });
    }
    return origin;
  }

  // A number, a unit, a text or a type.
  Syntax logical_parameter() {
    const Token& token = peek();
    return token.kind == Token::Kind::number || token.kind == Token::Kind::string ? primary()
           : sees_name() && find_time_unit(token.text)                            ? name_of(take())
                                                                                  : type();
  }

  void annotation() {
    if (!sees_name()) expected("an annotation's name");
    const std::string& key = take().text;
    expect(":");
    const Token& value = peek();
    const bool is_whole =
        value.kind == Token::Kind::number && is_integer(parse_number(source_, value, false).kind);
    if (key == "size" && !is_whole) expected("a whole number for size");
    if ((key == "predicate" || key == "vectorize") && value.text != "true" && value.text != "false")
      expected("true or false for " + key);
    if (value.kind == Token::Kind::symbol || value.kind == Token::Kind::end) expected("a literal or a name");
    take();
  }

  Syntax plain_type() {
    if (sees("?")) return {Form::hole, take().offset};
    if (sees("{")) return structure(&Parser::type, sees_label(1));
    if (!sees_name()) expected("a type");
    if (sees_instance()) return instance();
    const auto alias = aliases_.find(peek().text);
    if (alias == aliases_.end()) return name_of(take());
    return {Form::alias, take().offset, "", Scalar::of(static_cast<std::uint64_t>(alias->second))};
  }

  [[nodiscard]] bool sees_instance(std::size_t ahead = 0) const {
    const std::string& name = peek(ahead).text;
    return sees_name(ahead) && (sees("[", ahead + 1) || (is_reserved(name) && find_builder_kind(name)));
  }

  Syntax instance() {
    Syntax node{Form::instance, peek().offset, take().text};
    if (node.text == "appender" && !sees("[")) return with(node, Syntax{Form::hole, node.offset});
    expect("[");
    if (find_logical_kind(node.text)) {
      list(node.children, &Parser::logical_parameter, "]");
      return with(std::move(node));
    }
    if (node.text == "cudf") {
      if (!sees_any_name()) expected("a function's name");
      node.children.push_back(name_of(take()));
      expect(",");
    }
    if (peek().kind == Token::Kind::number) expected("a type (an element of a vector is lookup(v, i))");
    const auto builder = find_builder_kind(node.text);
    const std::size_t types = builder == BuilderKind::hashed ? 2 : 1;
    each_item("]", [&] {
      const bool is_combiner = builder && combines(*builder) && node.children.size() == types;
      node.children.push_back(is_combiner ? expression() : type());
    });
    return with(std::move(node));
  }

  Syntax structure(Syntax (Parser::*item)(), bool is_named) {
    Syntax node{Form::structure, take().offset};
    each_item("}", [&] {
      if (is_named) {
        if (!sees_label()) expected("a field's name and ':'");
        node.names.push_back(name_of(take()));
        take();
      }
      node.children.push_back((this->*item)());
    });
    return with(std::move(node));
  }

  // `{a: x}` names a field, but `{a: i32}` is Weld's: the variable `a`, with its type. The first word after
  // the colon tells which.
  [[nodiscard]] bool sees_named_struct() const {
    if (!sees_label(1)) return false;
    if (sees_name(1) && !declared_.contains(peek(1).text)) return true;
    std::size_t at = 3;
    for (int braces = 0; sees("{", at) || braces > 0; ++at) {
      if (sees_label(at) || sees(":", at) || sees(",", at)) continue;
      if (!sees("{", at) && !sees("}", at)) break;
      braces += sees("{", at) ? 1 : -1;
    }
    return !sees_type_name(at);
  }

  [[nodiscard]] bool sees_type_name(std::size_t at) const {
    const std::string& name = peek(at).text;
    if (!sees_name(at)) return sees("?", at);
    if (sees_instance(at))
      return name == "vec" || name == "dict" || name == "simd" || find_builder_kind(name);
    if (sees("(", at + 1) || declared_.contains(name)) return false;
    return find_scalar_kind(name) || name == "str" || aliases_.contains(name);
  }

  Syntax new_name() {
    if (!sees_name() || is_reserved(peek().text)) expected("a new name");
    return name_of(take());
  }

  Syntax variable() {
    Syntax name = new_name();
    declared_.insert(name.text);
    return name;
  }

  Syntax declaration() {
    Syntax name = variable();
    if (accept(":")) name.children.push_back(type());
    return name;
  }

  void parameters(Syntax& function, Syntax (Parser::*parameter)(), std::string_view close) {
    list(function.names, parameter, close);
    std::set<std::string_view> seen;
    for (const Syntax& name : function.names) {
      if (!seen.insert(name.text).second && name.text != "_")
        fail_at(source_, name.offset, "two parameters are named '" + name.text + "'");
    }
  }

  Syntax macro(const Syntax& name) {
    Syntax node{Form::lambda, name.offset, name.text};
    expect("(");
    parameters(node, &Parser::variable, ")");
    expect("=");
    return with(std::move(node), expression());
  }

  Syntax lambda() {
    Syntax node{Form::lambda, peek().offset};
    if (take().text == "|") parameters(node, &Parser::declaration, "|");
    return with(std::move(node), expression());
  }

  Syntax let() {
    Syntax node{Form::let, peek().offset};
    while (accept("let")) {
      node.names.push_back(declaration());
      expect("=");
      node.children.push_back(expression());
      expect(";");
    }
    return with(std::move(node), expression());
  }

  Syntax infix(int lowest) {
    Syntax left = prefix();
    while (sees(":")) {
      const std::size_t colon = take().offset;
      left = postfix(with({Form::ascription, colon}, std::move(left), type()));
    }
    while (peek().kind == Token::Kind::symbol && precedence(peek().text) >= lowest) {
      const Token& op = take();
      left = with({Form::call, op.offset}, name_of(op), std::move(left), infix(precedence(op.text) + 1));
    }
    return left;
  }

  Syntax prefix() {
    annotations();
    if (!sees("-") && !sees("!")) return postfix(primary());
    const Nesting nesting(*this);
    const Token& op = take();
    if (op.text == "-" && peek().kind == Token::Kind::number)
      return {Form::number, op.offset, "", parse_number(source_, take(), true)};
    return with({Form::call, op.offset}, name_of(op), prefix());
  }

  Syntax postfix(Syntax node) {
    while (sees(".") || sees("(")) {
      const bool is_field = take().text == ".";
      Syntax outer = is_field ? field() : Syntax{Form::call, node.offset};
      outer.children.push_back(std::move(node));
      if (!is_field) list(outer.children, &Parser::expression, ")");
      node = with(std::move(outer));
    }
    return node;
  }

  Syntax field() {
    const std::string& name = peek().text;
    if (sees_any_name()) return {.form = Form::field, .offset = peek().offset, .names = {name_of(take())}};
    const char* end = name.data() + name.size();
    std::uint32_t index = 0;
    const auto read = sees_name() ? std::from_chars(name.data() + 1, end, index) : std::from_chars_result{};
    if (read.ptr != end || read.ec != std::errc()) expected("a field's name, or a position such as $0");
    return {Form::field, take().offset, "", Scalar::of(index)};
  }

  Syntax primary() {
    const Token& token = peek();
    if (token.kind == Token::Kind::number)
      return {Form::number, token.offset, "", parse_number(source_, take(), false)};
    if (token.kind == Token::Kind::string) return {Form::string, token.offset, take().text};
    if (sees_instance()) return instance();
    if (sees("let")) expected("an expression; a let inside one needs parentheses");
    if (sees_name()) return name_of(take());
    if (sees("{")) return structure(&Parser::expression, sees_named_struct());
    if (accept("[")) {
      Syntax node{Form::vector, token.offset};
      list(node.children, &Parser::expression, "]");
      return with(std::move(node));
    }
    if (!accept("(")) expected("an expression");
    Syntax node = expression();
    expect(")");
    return node;
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  std::map<std::string, std::size_t> aliases_;
  std::set<std::string> declared_;  ///< Every variable's name so far, in scope or not.
};

}  // namespace

ProgramSyntax read_program(std::string_view source) { return Parser(source).program(&Parser::expression); }
ProgramSyntax read_type(std::string_view source) { return Parser(source).program(&Parser::type); }

}  // namespace spotweld::ir::text
