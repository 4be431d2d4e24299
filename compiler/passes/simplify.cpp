#include "compiler/passes/simplify.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/merges.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// A variable, or a field of one: free to repeat, even where it is a builder.
bool is_path(const Expr& expr) {
  const auto* get = expr.as<GetField>();
  return get != nullptr ? is_path(get->structure) : is_atom(expr);
}

// x op identity  =>  x. Not for floats, where x + 0 changes -0.
bool leaves_unchanged(BinaryOp op, const Expr& right) {
  const auto value = literal_value(right);
  if (!value || is_float(value->kind)) return false;
  if (is_combiner(op)) return *value == identity(op, value->kind);
  if (op == BinaryOp::divide) return value->bits == 1;
  return value->bits == 0 && (op == BinaryOp::subtract || op == BinaryOp::bit_or || op == BinaryOp::bit_xor ||
                              op == BinaryOp::shift_left || op == BinaryOp::shift_right);
}

class Simplifier {
 public:
  Expr block(const Expr& expr) {
    std::vector<Binding> outer = std::exchange(bindings_, {});
    Expr body = operand(expr);
    return let(std::exchange(bindings_, std::move(outer)), std::move(body));
  }

 private:
  Expr operand(const Expr& expr) { return named(value(expr)); }

  Expr named(const Expr& value) {
    if (is_atom(value) || holds_builder(value.type()) || value.as<Range>() != nullptr) return value;
    return bind(variable(value.type().is_vector() ? "v" : "t", value.type()), value);
  }

  Expr bind(const Expr& variable, const Expr& value) {
    bindings_.push_back({variable, value});
    definitions_.emplace(variable, value);
    return variable;
  }

  // One node over simplified operands.
  Expr value(const Expr& expr) {
    if (const auto replaced = replacements_.find(expr); replaced != replacements_.end())
      return replaced->second;
    if (const auto* let = expr.as<Let>()) {
      for (const Binding& binding : let->bindings) define(binding.variable, value(binding.value));
      return value(let->body);
    }
    if (const auto* branch = expr.as<If>()) return choose(*branch);
    if (const auto* loop = expr.as<For>()) return open_zips(*loop);
    const Expr flat = map_parts(
        expr, [this](const Expr& part) { return operand(part); },
        [this](const Lambda& lambda) { return Lambda{lambda.parameters, block(lambda.body)}; });
    return std::visit([&](const auto& node) { return reduce(node).value_or(flat); }, flat.data().node);
  }

  void define(const Expr& variable, const Expr& value) {
    if (holds_builder(value.type()) ? is_path(value) : is_atom(value)) {
      replacements_.emplace(variable, value);
    } else {
      bind(variable, value);
    }
  }

  template <class T>
  [[nodiscard]] const T* defined_as(const Expr& expr) const {
    const auto found = definitions_.find(expr);
    return (found == definitions_.end() ? expr : found->second).template as<T>();
  }

  Expr choose(const If& node) {
    const Expr condition = operand(node.condition);
    if (const auto known = literal_value(condition))
      return value(known->as<bool>() ? node.on_true.body : node.on_false.body);
    const Expr on_true = block(node.on_true.body);
    const Expr on_false = block(node.on_false.body);
    if (literal_value(on_true) == Scalar::of(true) && literal_value(on_false) == Scalar::of(false))
      return condition;
    return if_else(condition, on_true, on_false);
  }

  [[nodiscard]] const WithValues* changed_dictionary(const Expr& vector) const {
    const auto* listed = defined_as<Entries>(vector);
    return listed == nullptr ? nullptr : defined_as<WithValues>(listed->dictionary);
  }

  // let z = zip(a, b); for(z, ...)  =>  for(zip(a, b), ...), and an input that is given twice is read once.
  // tovec(withvalues(d, v)) is likewise d's keys beside v.
  Expr open_zips(const For& loop) {
    Exprs inputs;
    Exprs parameters = {loop.builder_parameter(), loop.index()};
    std::vector<Binding> elements;
    const std::function<void(const Expr&, const Expr&)> add = [&](const Expr& input, const Expr& element) {
      const auto same =
          std::ranges::find_if(inputs, [&](const Expr& other) { return equivalent(input, other); });
      if (same != inputs.end()) {
        elements.push_back({element, parameters[2 + (same - inputs.begin())]});
      } else if (const auto* zipped = defined_as<Zip>(input)) {
        Exprs fields;
        for (const Expr& part : zipped->vectors)
          add(part, fields.emplace_back(variable("x", part.type().element())));
        elements.push_back({element, tuple(std::move(fields))});
      } else if (const auto* changed = changed_dictionary(input)) {
        const auto [dictionary, values] = *changed;
        const Expr earlier = named(entries(dictionary));
        const Expr entry = variable("x", earlier.type().element());
        const Expr value = variable("x", values.type().element());
        add(earlier, entry);
        add(values, value);
        elements.push_back({element, tuple({entry[0], value})});
      } else {
        inputs.push_back(input);
        parameters.push_back(element);
      }
    };
    for (std::size_t i = 0; i < loop.inputs.size(); ++i) add(operand(loop.inputs[i]), loop.element(i));
    const Expr builder = operand(loop.builder);
    return make(For{std::move(inputs),
                    builder,
                    {std::move(parameters), block(let(std::move(elements), loop.body.body))}});
  }

  static std::optional<Expr> reduce(const auto& /*node*/) { return std::nullopt; }

  static std::optional<Expr> reduce(const Unary& node) {
    const auto operand = literal_value(node.operand);
    if (const auto folded = operand ? fold(node.op, *operand) : std::nullopt) return literal(*folded);
    return std::nullopt;
  }

  static std::optional<Expr> reduce(const Binary& node) {
    const auto left = literal_value(node.left);
    const auto right = literal_value(node.right);
    if (const auto folded = left && right ? fold(node.op, *left, *right) : std::nullopt)
      return literal(*folded);
    if (leaves_unchanged(node.op, node.right)) return node.left;
    if (is_combiner(node.op) && leaves_unchanged(node.op, node.left)) return node.right;
    return std::nullopt;
  }

  static std::optional<Expr> reduce(const Cast& node) { return cast(node.kind, node.operand); }

  static std::optional<Expr> reduce(const Check& node) {
    if (literal_value(node.condition) == Scalar::of(true)) return node.value;
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Expr> reduce(const GetField& node) const {
    const auto* structure = defined_as<MakeStruct>(node.structure);
    if (structure == nullptr || !std::ranges::all_of(structure->values, is_path)) return std::nullopt;
    return structure->values[node.index];
  }

  [[nodiscard]] std::optional<Expr> reduce(const WithValues& node) const {
    const auto* earlier = defined_as<WithValues>(node.dictionary);
    return earlier == nullptr ? std::nullopt : std::optional(with_values(earlier->dictionary, node.values));
  }

  // map(xs, |x| x)  =>  xs, and sum(map(xs, |x| 1L))  =>  len(xs)
  static std::optional<Expr> reduce(const Result& node) {
    const Expr whole = make(node);
    const For* loop = whole_loop(whole);
    const auto* merge = loop == nullptr ? nullptr : loop->body.body.as<Merge>();
    if (merge == nullptr || loop->inputs.size() != 1 || !is_atom(loop->inputs[0])) return std::nullopt;
    if (!merge->builder.is(loop->builder_parameter())) return std::nullopt;
    if (appending_loop(whole) != nullptr && merge->value.is(loop->element(0))) return loop->inputs[0];
    const bool counts = literal_value(merge->value) == Scalar::of(std::int64_t{1}) &&
                        loop->builder.type() == merger(ScalarKind::i64, BinaryOp::add).type();
    return counts ? std::optional(length(loop->inputs[0])) : std::nullopt;
  }

  std::vector<Binding> bindings_;
  ExprMap<Expr> replacements_;
  ExprMap<Expr> definitions_;
};

}  // namespace

Expr simplify(const Expr& program) { return Simplifier().block(program); }

}  // namespace spotweld::compiler
