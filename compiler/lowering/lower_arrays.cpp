#include "compiler/lowering/lower_arrays.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "compiler/analysis/accesses.h"
#include "ir/core/arrays.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// Index arithmetic shares its parts, so writing it all out could take exponential time.
constexpr int kDeepestPosition = 24;

bool calls_maths(const Expr& code) {
  bool found = false;
  for_each_node(code, [&](const Expr& node) {
    if (const auto* unary = node.as<Unary>()) found |= is_transcendental(unary->op);
    if (const auto* binary = node.as<Binary>()) found |= is_transcendental(binary->op);
  });
  return found;
}

/// The body of a loop, with the arrays that it reads in its own order taken out as inputs.
class Reads {
 public:
  /// The loop is over the `indices` of those `extents`. With `wants_slice`, which is shown where each would
  /// start, runs of an array become inputs too.
  Reads(std::span<const Expr> extents, std::span<const Expr> indices, const Expr& code,
        const std::function<bool(const Expr&)>& wants_slice)
      : body(code), extents_(extents), indices_(indices) {
    for (const Expr& variable : free_variables(code)) outside_.insert(variable);
    for_each_read([&](const Index& read) {
      if (const auto start = wants_slice ? start_of(read) : std::nullopt)
        takes_slices_ |= wants_slice(*start);
      return std::nullopt;
    });
    body = for_each_read([&](const Index& read) { return take(read); });
  }

  Expr body;
  Exprs inputs;
  Exprs elements;

 private:
  using Replace = std::function<std::optional<Expr>(const Index&)>;

  // Of those that every iteration makes.
  Expr for_each_read(const Replace& replace) {
    const Rewrite visit = [&](const Expr& expr) {
      if (const auto* block = expr.as<Let>()) {
        for (const auto& [variable, value] : block->bindings) definitions_.emplace(variable, value);
      }
      const auto* read = expr.as<Index>();
      if (read != nullptr && read->is_unchecked && outside_.contains(read->vector)) {
        if (const auto element = replace(*read)) return *element;
      }
      return map_parts(expr, visit, [](const Lambda& same) { return same; });
    };
    return visit(body);
  }

  std::optional<Expr> take(const Index& read) {
    const auto is_same = [](const Expr& one, const Expr& other) { return equivalent(one, other); };
    if (std::ranges::equal(read.indices, indices_, SameNode()) &&
        std::ranges::equal(read.extents, extents_, is_same))
      return add_input(read.vector);
    const std::optional<Expr> start = takes_slices_ ? start_of(read) : std::nullopt;
    if (!start) return std::nullopt;
    // Where a loop with no iterations would start need not be within the vector.
    return add_input(slice(read.vector, if_else(extents_[0] > 0, *start, integer(0)), max(extents_[0], 0)));
  }

  Expr add_input(const Expr& input) {
    inputs.push_back(input);
    return elements.emplace_back(variable("x", input.type().element()));
  }

  // The position that `read` has in the first iteration, if it then steps by one.
  [[nodiscard]] std::optional<Expr> start_of(const Index& read) const {
    const std::optional<Expr> position = written_out(ravel(read.extents, read.indices), 0);
    return position ? less_index(*position) : std::nullopt;
  }

  [[nodiscard]] std::optional<Expr> less_index(const Expr& position) const {
    const Expr& index = indices_[0];
    if (position.is(index)) return integer(0);
    const auto* sum = position.as<Binary>();
    if (sum == nullptr || sum->op == BinaryOp::multiply) return std::nullopt;
    const bool is_left = mentions(sum->left, index);
    if (is_left == mentions(sum->right, index) || (!is_left && sum->op == BinaryOp::subtract))
      return std::nullopt;
    const std::optional<Expr> rest = less_index(is_left ? sum->left : sum->right);
    return rest ? std::optional(binary(sum->op, *rest, is_left ? sum->right : sum->left)) : std::nullopt;
  }

  // As sums and products of what the body does not bind.
  [[nodiscard]] std::optional<Expr> written_out(const Expr& position, int depth) const {
    if (position.as<Literal>() != nullptr || outside_.contains(position)) return position;
    if (depth == kDeepestPosition) return std::nullopt;
    if (const auto defined = definitions_.find(position); defined != definitions_.end())
      return written_out(defined->second, depth + 1);
    const auto* both = position.as<Binary>();
    if (both == nullptr || both->op > BinaryOp::multiply || both->left.is(both->right)) return std::nullopt;
    const std::optional<Expr> left = written_out(both->left, depth + 1);
    const std::optional<Expr> right = left ? written_out(both->right, depth + 1) : std::nullopt;
    return right ? std::optional(binary(both->op, *left, *right)) : std::nullopt;
  }

  std::span<const Expr> extents_;
  std::span<const Expr> indices_;
  ExprSet outside_;
  ExprMap<Expr> definitions_;
  bool takes_slices_ = false;
};

class ArrayLowering {
 public:
  Expr rewrite(const Expr& expr) {
    if (!traits(expr).may_fail && !traits(expr).has_loop && expr.as<Let>() == nullptr) return expr;
    return std::visit([&](const auto& node) { return rewrite(expr, node); }, expr.data().node);
  }

 private:
  Expr rewrite(const Expr& expr, const auto& /*node*/) {
    return map_children(expr, [this](const Expr& child) { return rewrite(child); });
  }

  Expr rewrite(const Expr& expr, const Let& node) {
    for (const auto& [variable, value] : node.bindings) {
      if (loops_ > 0 && varies(value)) varying_.insert(variable);
    }
    return rewrite(expr, expr);
  }

  Expr rewrite(const Expr& expr, const For& /*node*/) {
    return map_parts(
        expr, [this](const Expr& operand) { return rewrite(operand); },
        [this](const Lambda& body) { return Lambda{body.parameters, inside(body.parameters, body.body)}; });
  }

  Expr rewrite(const Expr& expr, const MatMul& node) {
    return loops_ > 0 ? rewrite(expanded(node)) : rewrite(expr, expr);
  }

  Expr rewrite(const Expr& /*expr*/, const Index& node) {
    Names names;
    const Expr vector = names("v", rewrite(node.vector));
    const Exprs extents = named("extent", node.extents, names);
    Exprs indices = named("index", node.indices, names);
    for (std::size_t axis = 0; axis < indices.size() && !node.is_unchecked; ++axis) {
      const Expr given = indices[axis];
      const Expr is_inside = (given >= 0) & (given < extents[axis]);
      indices[axis] = names("index", require(is_inside, given, failures::index(), {given, extents[axis]}));
    }
    return names.in(lookup(vector, ravel(extents, indices)));
  }

  Expr rewrite(const Expr& expr, const Tabulate& node) {
    Names names;
    const Exprs extents = named("extent", node.extents, names);
    const Expr fresh = appender(expr.type().element());
    const Exprs& indices = node.body.parameters;
    return names.in(result(loops_ == 0 ? outermost(extents, indices, node.body.body, fresh)
                                       : nest(extents, indices, node.body.body, fresh)));
  }

  Exprs named(const std::string& name, const Exprs& values, Names& names) {
    Exprs atoms;
    for (const Expr& value : values) atoms.push_back(names(name, rewrite(value)));
    return atoms;
  }

  [[nodiscard]] bool varies(const Expr& code) const {
    return std::ranges::any_of(free_variables(code),
                               [&](const Expr& read) { return varying_.contains(read); });
  }

  // Whether it grows by one with the index of the outermost loop, as the start of a sliding window does.
  [[nodiscard]] bool slides(const Expr& start) const {
    if (outer_index_ && start.is(*outer_index_)) return true;
    const auto* sum = start.as<Binary>();
    if (sum == nullptr || sum->op != BinaryOp::add) return false;
    return (slides(sum->left) && !varies(sum->right)) || (slides(sum->right) && !varies(sum->left));
  }

  Expr inside(std::span<const Expr> varying, const Expr& body) {
    varying_.insert(varying.begin(), varying.end());
    ++loops_;
    Expr lowered = rewrite(body);
    --loops_;
    return lowered;
  }

  Expr outermost(std::span<const Expr> extents, std::span<const Expr> indices, const Expr& body,
                 const Expr& builder) {
    outer_index_ = indices.back();
    if (extents.size() == 1)
      return merging(extents, indices, {extents, indices, body, [](const Expr&) { return true; }}, builder);
    const Reads reads(extents, indices, body, nullptr);
    // A run of so few elements costs more to start than it does to work through them one by one.
    const bool unrolls = is_short(extents.back()) && mentions(reads.body, indices.back()) &&
                         !traits(body).has_loop && !calls_maths(body) && !may_fail_itself(body);
    if (!unrolls) return merging(extents, indices, reads, builder);
    const std::size_t rank = extents.size() - 1;
    return loop(extents.first(rank), indices.first(rank), {}, {}, builder,
                [&](const Expr& b) { return nest(extents.last(1), indices.last(1), body, b); });
  }

  // The innermost loop takes the lanes if it walks slices. It does so if lanes on a loop around it would have
  // to gather what it can load.
  Expr nest(std::span<const Expr> extents, std::span<const Expr> indices, const Expr& body,
            const Expr& builder) {
    if (extents.size() > 1) {
      return loop(extents.first(1), indices.first(1), {}, {}, builder,
                  [&](const Expr& b) { return nest(extents.subspan(1), indices.subspan(1), body, b); });
    }
    if (is_short(extents[0]))
      return loop(extents, indices, {}, {}, builder,
                  [&](const Expr& b) { return merge(b, inside({}, body)); });
    return merging(
        extents, indices,
        {extents, indices, body, [this](const Expr& start) { return varies(start) && !slides(start); }},
        builder);
  }

  Expr merging(std::span<const Expr> extents, std::span<const Expr> indices, const Reads& reads,
               const Expr& builder) {
    return loop(extents, indices, reads.inputs, reads.elements, builder,
                [&](const Expr& b) { return merge(b, inside(indices.last(1), reads.body)); });
  }

  static Expr loop(std::span<const Expr> extents, std::span<const Expr> indices, Exprs inputs,
                   const Exprs& elements, const Expr& builder, const UnaryFunction& step) {
    inputs.insert(inputs.begin(), range(extents.size() == 1 ? extents[0] : element_count(extents)));
    Exprs parameters = {variable("b", builder.type()), variable("position", ScalarKind::i64),
                        variable("x", ScalarKind::i64)};
    parameters.insert(parameters.end(), elements.begin(), elements.end());
    std::vector<Binding> bindings;
    for (const Expr& index : unravel(extents, parameters[1]))
      bindings.push_back({indices[bindings.size()], index});
    const Expr body = let(std::move(bindings), step(parameters[0]));
    return make(For{std::move(inputs), builder, {std::move(parameters), body}});
  }

  int loops_ = 0;
  std::optional<Expr> outer_index_;
  ExprSet varying_;  ///< What would differ among the lanes of a loop that is open.
};

}  // namespace

bool has_axes(const Expr& program) {
  bool found = false;
  for_each_node(program, [&](const Expr& node) {
    found |= node.as<Tabulate>() != nullptr || node.as<Index>() != nullptr || node.as<MatMul>() != nullptr;
  });
  return found;
}

Expr lower_arrays(const Expr& program) { return ArrayLowering().rewrite(program); }

Expr lower_product(const MatMul& product) { return lower_arrays(expanded(product)); }

}  // namespace spotweld::compiler
