#include "compiler/passes/narrow_sorts.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "compiler/analysis/sort_key.h"
#include "compiler/analysis/uses.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/scalar/ordering.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

constexpr std::int64_t kShortestNarrowed = 128;

/// The only elements of a vector that something reads.
struct WantedRange {
  Expr vector;
  Expr first;
  Expr count;
  bool is_clipped = false;  ///< Whether `count` may reach past the end.
  /// The reader, changed to read a part of the vector before which so many elements are missing.
  BinaryFunction reading;
};

/// An i64 that is `base + slope * i` in iteration `i`.
struct Affine {
  Expr base;
  std::uint64_t slope = 0;
};

std::optional<Affine> affine_in(const For& loop, const Let& body, const Expr& expr, int depth = 0) {
  if (expr.is(loop.index()) || expr.is(loop.element(0))) return Affine{integer(0), 1};
  if (depth > 8) return std::nullopt;
  for (const auto& [variable, value] : body.bindings) {
    if (variable.is(expr)) return affine_in(loop, body, value, depth + 1);
  }
  if (is_atom(expr)) return Affine{expr};
  const auto* both = expr.as<Binary>();
  if (both == nullptr) return std::nullopt;
  const auto left = affine_in(loop, body, both->left, depth + 1);
  const auto right = affine_in(loop, body, both->right, depth + 1);
  if (!left || !right) return std::nullopt;
  if (both->op == BinaryOp::add) return Affine{left->base + right->base, left->slope + right->slope};
  if (both->op == BinaryOp::subtract) return Affine{left->base - right->base, left->slope - right->slope};
  const auto factor = literal_value(both->right);
  if (both->op != BinaryOp::multiply || !factor) return std::nullopt;
  return Affine{left->base * both->right, left->slope * factor->bits};
}

// for(range(count), ... lookup(v, last - i) ...), which is how a reversed slice is read.
std::vector<WantedRange> ranges_read_backwards(const Expr& reader) {
  const For* loop = whole_loop(reader);
  if (loop == nullptr || loop->inputs.size() != 1) return {};
  const auto* counted = loop->inputs[0].as<Range>();
  const auto* body = loop->body.body.as<Let>();
  if (counted == nullptr || body == nullptr || !equivalent(loop->inputs[0], range(counted->end))) return {};
  std::vector<WantedRange> found;
  for (std::size_t i = 0; i < body->bindings.size(); ++i) {
    const auto* read = body->bindings[i].value.as<Lookup>();
    const auto index = read == nullptr ? std::nullopt : affine_in(*loop, *body, read->index);
    if (!index || index->slope + 1 != 0) continue;
    const auto reading = [=](const Expr& part, const Expr& missing) {
      For changed = *loop;
      std::vector<Binding> bindings = body->bindings;
      bindings[i].value = lookup(part, read->index - missing);
      changed.body.body = let(std::move(bindings), body->body);
      return result(make(std::move(changed)));
    };
    found.push_back({read->vector, index->base - counted->end + 1, counted->end, false, reading});
  }
  return found;
}

std::vector<WantedRange> ranges_read(const Expr& reader) {
  if (const auto* some = reader.as<Slice>()) {
    return {{some->vector, some->start, some->size, true, [=](const Expr& part, const Expr& missing) {
               return slice(part, some->start - missing, some->size);
             }}};
  }
  if (const auto* one = reader.as<Lookup>()) {
    return {{one->vector, one->index, integer(1), false,
             [=](const Expr& part, const Expr& missing) { return lookup(part, one->index - missing); }}};
  }
  return ranges_read_backwards(reader);
}

/// A sort's input. If it is a map, each use has a copy of its own, which fuses.
struct Unsorted {
  Expr vector;
  const For* map = nullptr;

  [[nodiscard]] Expr all() const { return map == nullptr ? vector : refresh(result(make(*map))); }
  [[nodiscard]] Expr size() const { return map == nullptr ? length(vector) : common_length(map->inputs); }

  [[nodiscard]] Expr at(const Expr& positions) const {
    if (map == nullptr) return ops::map(positions, [&](const Expr& i) { return lookup(vector, i); });
    std::vector<Binding> elements;
    for (std::size_t i = 0; i < map->inputs.size(); ++i)
      elements.push_back({map->element(i), lookup(map->inputs[i], map->index())});
    const Exprs parameters = {map->builder_parameter(), clone_variable(map->index()), map->index()};
    return refresh(result(make(For{{positions}, map->builder, {parameters, let(elements, map->body.body)}})));
  }
};

Expr square_root(const Expr& count) { return unary(UnaryOp::sqrt, cast(ScalarKind::f64, count)); }

// Gives {how many elements are below the bounds, those within them}. The operands are atoms.
Expr bracketed(const Unsorted& input, const SortKey& key, const Expr& size, const Expr& first,
               const Expr& end) {
  using enum ScalarKind;
  const auto is_after = [&](const Expr& x, const Expr& y) {
    return ops::comes_after(x, y,
                            key.order.is_descending ? ops::Direction::descending : ops::Direction::ascending);
  };
  Names names;
  const Expr stride = names("stride", cast(i64, square_root(size)) >> 2);
  const Expr drawn = names("drawn", size / stride);
  // One from each stride, but not at a fixed place in it, which periodic input would defeat.
  const Expr positions =
      ops::map(range(drawn), [&](const Expr& i) { return i * stride + cast(i64, hash(i) >> 1) % stride; });
  const Expr keys = ops::map(input.at(positions), [&](const Expr& x) { return key.of(x); });
  const Expr sample =
      names("sample", sort(keys, [&](const Expr& x, const Expr& y) { return cast(i32, is_after(x, y)); }));
  // Three standard deviations of how many of the sample precede an element, and a little more.
  const auto margin = [&](const Expr& place) {
    return cast(i64, square_root(min(place, size - place) / stride + 1) * 3) + 2;
  };
  const Expr low_place = names("low_place", first / stride - margin(first));
  const Expr high_place = names("high_place", end / stride + margin(end));
  const Expr has_low = names("has_low", low_place >= 0);
  const Expr has_high = names("has_high", high_place < drawn);
  const Expr low = names("low", lookup(sample, max(low_place, 0)));
  const Expr high = names("high", lookup(sample, min(high_place, drawn - 1)));
  const auto step = [&](const Expr& b, const Expr&, const Expr& x) {
    Names inner;
    const Expr number = inner("key", key.of(x));
    const Expr is_below = inner("is_below", has_low & is_after(low, number));
    const Expr is_outside = is_below | (has_high & is_after(number, high));
    return inner.in(tuple({merge(b[0], cast(i64, is_below)), if_else(is_outside, b[1], merge(b[1], x))}));
  };
  const Expr builders = tuple({merger(i64, BinaryOp::add), appender(input.vector.type().element())});
  return names.in(result(for_each(input.all(), builders, step)));
}

class SortNarrower {
 public:
  explicit SortNarrower(const Expr& program) : uses_(count_uses(program)) {}

  Expr rewrite(const Expr& expr) {
    if (!traits(expr).has_loop) return expr;
    Expr rewritten = map_children(expr, [this](const Expr& child) { return rewrite(child); });
    const auto* block = rewritten.as<Let>();
    if (block == nullptr) return rewritten;
    read_once_.clear();
    bool has_changed = false;
    std::vector<Binding> bindings = block->bindings;
    for (auto& [variable, value] : bindings) {
      if (const std::optional<Expr> changed = narrowed(value)) {
        value = *changed;
        has_changed = true;
      }
      if (uses_[variable].count == 1 && value.type().is_vector()) read_once_.emplace(variable, value);
    }
    return has_changed ? let(std::move(bindings), block->body) : rewritten;
  }

 private:
  [[nodiscard]] const For* map_that_makes(const Expr& vector) const {
    const auto found = read_once_.find(vector);
    const For* loop = found == read_once_.end() ? nullptr : appending_loop(found->second);
    if (loop == nullptr || traits(loop->body.body).may_fail || traits(loop->body.body).has_check)
      return nullptr;
    return std::ranges::all_of(loop->inputs, is_atom) && count_merges(*loop)[0].is_once() ? loop : nullptr;
  }

  [[nodiscard]] std::optional<Expr> narrowed(const Expr& reader) const {
    for (const WantedRange& wanted : ranges_read(reader)) {
      // An argsort has a map between the sort and its reader.
      const For* between = map_that_makes(wanted.vector);
      if (between != nullptr &&
          (between->inputs.size() != 1 || mentions(between->body.body, between->index())))
        continue;
      const auto found = read_once_.find(between == nullptr ? wanted.vector : between->inputs[0]);
      const Sort* whole = found == read_once_.end() ? nullptr : found->second.as<Sort>();
      if (whole == nullptr || !is_atom(whole->vector)) continue;
      if (const std::optional<SortKey> key = find_sort_key(*whole))
        return narrowed(wanted, *whole, *key, between);
    }
    return std::nullopt;
  }

  [[nodiscard]] Expr narrowed(const WantedRange& wanted, const Sort& whole, const SortKey& key,
                              const For* between) const {
    const Unsorted input{whole.vector, map_that_makes(whole.vector)};
    Names names;
    const Expr size = names("size", input.size());
    const Expr first = names("first", wanted.first);
    const Expr count = names("count", wanted.is_clipped ? min(wanted.count, size - first) : wanted.count);
    const Expr end = names("end", first + count);
    const Expr is_narrow =
        names("is_narrow", (size >= kShortestNarrowed) & (count > 0) & (count <= (size >> 2)) & (first >= 0) &
                               (first <= size - count));
    const Expr nothing = tuple({integer(0), result(appender(whole.vector.type().element()))});
    const Expr found = names("found", if_else(is_narrow, bracketed(input, key, size, first, end), nothing));
    const Expr has_all =
        names("has_all", is_narrow & (found[0] <= first) & (found[0] + length(found[1]) >= end));
    const Expr kept = names("kept", if_else(has_all, found[1], input.all()));
    Expr part = names("sorted", refresh(make(Sort{kept, whole.compare})));
    if (between != nullptr)
      part = names("v", refresh(result(make(For{{part}, between->builder, between->body}))));
    return names.in(wanted.reading(part, names("missing", if_else(has_all, found[0], integer(0)))));
  }

  ExprMap<Use> uses_;
  ExprMap<Expr> read_once_;  ///< The vectors of the block at hand that have one reader.
};

}  // namespace

Expr narrow_sorts(const Expr& program) {
  return contains<Sort>(program) ? SortNarrower(program).rewrite(program) : program;
}

}  // namespace spotweld::compiler
