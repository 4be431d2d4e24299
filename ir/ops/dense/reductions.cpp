// A reduction along axes has two forms. One *gathers*: each result loops over its own elements. The other
// *scatters*: one loop takes all the elements in order, and merges each into its result.

#include "ir/ops/dense/reductions.h"

#include <algorithm>
#include <utility>

#include "ir/core/arrays.h"
#include "ir/core/combiner.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/dense/elementwise.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/scalar/lifted.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::dense {
namespace {

// Fewer results than this would leave threads idle, if each is much work.
constexpr std::int64_t kFewResults = 256;
constexpr std::int64_t kLongLine = 1024;
// A gather down the rows reads each as a stream of its own, and a CPU follows only so many.
constexpr std::int64_t kMostStreams = 32;
// In the cache of one core, and in the one that they share.
constexpr std::int64_t kCachedElements = 1 << 16;
constexpr std::int64_t kMostCachedElements = 1 << 20;
// A run that is shorter than this costs more to start than to add.
constexpr std::int64_t kShortestRun = 256;

/// What is merged for an element, given its index on the last of the reduced axes.
using Entry = BinaryFunction;

class Reduction {
 public:
  Reduction(Tensor tensor, std::vector<bool> is_reduced, Combiner combiner, Entry entry)
      : tensor_(std::move(tensor)),
        is_reduced_(std::move(is_reduced)),
        combiner_(std::move(combiner)),
        entry_(std::move(entry)),
        merged_(entry_ ? entry_(variable("x", tensor_.element()), integer(0)).type() : tensor_.element()) {
    for (std::size_t place = 0; place < tensor_.rank(); ++place) {
      const std::int64_t extent = tensor_.axes[place].extent;
      (is_reduced_[place] ? reduced_ : kept_).push_back(extent);
      if (extent != 1) inner_ = is_reduced_[place] ? 1 : inner_ * extent;
    }
  }

  [[nodiscard]] Tensor build() const { return should_scatter() ? scattered() : gathered(); }

 private:
  [[nodiscard]] Expr fresh() const { return merger(merged_, combiner_); }
  [[nodiscard]] Expr entry(const Expr& element, const Expr& index) const {
    return entry_ ? entry_(element, index) : element;
  }

  [[nodiscard]] bool should_scatter() const {
    const CustomCombiner* custom = combiner_.custom.get();
    // A vecmerger starts from values, so what no values give must be one that changes nothing.
    const bool has_blank =
        custom == nullptr || (custom->has_true_identity && (!custom->enter || custom->name == "*"));
    const std::int64_t results = size_of(kept_);
    const std::int64_t each = size_of(reduced_);
    if (!has_blank || result(fresh()).type() != merged_ || results <= 0 || each == 0 || each == 1)
      return false;
    if (each == kUnknown) return true;
    // A gather reads a store through a window, and needs no copies of a result that may be large.
    if (tensor_.base.streams) {
      const bool can_gather = tensor_.base.kind == Base::Kind::tabulated || tensor_.base.is_stored();
      return !can_gather || each >= kLongLine || is_reduced_[0] || kept_[0] < kMostStreams;
    }
    if (inner_ == 1)
      return tensor_.base.kind == Base::Kind::computed ? each > kMostStreams
                                                       : results < kFewResults && each >= kLongLine;
    const bool is_far = inner_ >= kMostStreams && tensor_.base.kind == Base::Kind::memory &&
                        each * results > kMostCachedElements;
    return each > kMostStreams && (each * inner_ > kCachedElements || is_far);
  }

  [[nodiscard]] Tensor gathered() const {
    return generate(kept_, tensor_.rows, false, [&](const Point& point) {
      Exprs extents;
      for (std::size_t place = 0; place < tensor_.rank(); ++place) {
        const std::int64_t extent = tensor_.axes[place].extent;
        if (!is_reduced_[place]) continue;
        extents.push_back(extent == kUnknown            ? *tensor_.rows
                          : extent <= kLongestShortAxis ? integer(extent)
                                                        : extent_input(extent, place));
      }
      const auto entry_at = [&](const Exprs& inner) {
        Exprs indices;
        for (std::size_t kept = 0, reduced = 0; const bool is_reduced : is_reduced_)
          indices.push_back(is_reduced ? inner[reduced++] : point.indices[kept++]);
        return entry(element_at(tensor_, indices), inner.empty() ? integer(0) : inner.back());
      };
      return extents.empty() ? result(merge(fresh(), entry_at({})))
                             : ops::collect(tabulate(extents, entry_at), fresh());
    });
  }

  // Neighbouring axes with one role count as one.
  [[nodiscard]] std::vector<std::pair<std::int64_t, bool>> merged_axes() const {
    std::vector<std::pair<std::int64_t, bool>> merged;
    for (std::size_t place = 0; place < tensor_.rank(); ++place) {
      const std::int64_t extent = tensor_.axes[place].extent;
      if (extent == 1) continue;
      if (merged.empty() || merged.back().second != is_reduced_[place])
        merged.emplace_back(1, is_reduced_[place]);
      merged.back().first *= extent;
    }
    return merged;
  }

  [[nodiscard]] Tensor scattered() const {
    std::vector<std::pair<std::int64_t, bool>> axes = merged_axes();
    // Several short rows at a time go to results of their own, which are then combined.
    const bool widens = axes.size() == 2 && axes[0].second && inner_ < kShortestRun && !entry_ &&
                        combiner_.is_commutative() &&
                        (combiner_.custom == nullptr || !combiner_.custom->enter);
    const std::int64_t copies = widens ? kShortestRun / inner_ + 1 : 1;
    axes.back().first *= copies;
    Exprs extents;
    for (const auto& [extent, is_reduced] : axes) extents.push_back(extent_input(extent, extents.size()));
    const auto add = [&](const Expr& b, const Expr& position, const Expr& x) {
      const Exprs indices = unravel(extents, position);
      std::optional<Expr> key;
      Expr index = position;
      for (std::size_t i = 0; i < axes.size(); ++i) {
        if (axes[i].second) index = indices[i];
        if (!axes[i].second) key = key ? *key * extents[i] + indices[i] : indices[i];
      }
      return merge(b, tuple({key.value_or(integer(0)), entry(x, index)}));
    };
    const Expr count = extent_input(size_of(kept_) * copies, 1);
    const Expr blank = ops::map(range(count), [&](const Expr&) { return result(fresh()); });
    const Expr totals = result(for_each(flat(tensor_), vecmerger(blank, combiner_), add));
    if (!widens) return stored_tensor(totals, kept_);
    const Reduction rest(stored_tensor(totals, {copies, inner_}), {true, false}, combiner_, nullptr);
    return reshape(rest.gathered(), kept_);
  }

  Tensor tensor_;
  std::vector<bool> is_reduced_;
  Combiner combiner_;
  Entry entry_;
  Type merged_;
  Shape kept_;
  Shape reduced_;
  std::int64_t inner_ = 1;  ///< How many elements lie within the last reduced axis.
};

// The work goes in the order of memory, and the result keeps that order.
Tensor reduce_entries(const Tensor& tensor, const Axes& axes, const Combiner& combiner, const Entry& entry) {
  Axes order = memory_order(tensor);
  if (!combiner.is_commutative()) std::ranges::sort(order);
  const Tensor ordered = transpose(tensor, order);
  if (axes.size() == tensor.rank() && !entry) return {{ops::reduce(elements_of(ordered), combiner)}};
  std::vector<bool> is_reduced;
  Axes kept;
  for (const std::size_t axis : order) {
    is_reduced.push_back(std::ranges::find(axes, axis) != axes.end());
    if (!is_reduced.back())
      kept.push_back(axis - std::ranges::count_if(axes, [&](std::size_t other) { return other < axis; }));
  }
  return transpose(Reduction(ordered, std::move(is_reduced), combiner, entry).build(), inverse(kept));
}

}  // namespace

Tensor reduce(const Tensor& tensor, const Axes& axes, const Combiner& combiner) {
  return reduce_entries(tensor, axes, ops::combiner_for(combiner, tensor.element()), nullptr);
}

Tensor mean(const Tensor& tensor, const Axes& axes) {
  const auto as_double = [](const Expr& x) { return ops::lifted_cast(ScalarKind::f64, x); };
  Shape extents;
  for (const std::size_t axis : axes) extents.push_back(tensor.axes[axis].extent);
  if (size_of(extents) != kUnknown && !tensor.element().is_nullable()) {
    const Expr count = ops::number_input(static_cast<double>(size_of(extents)));
    return map(reduce(map(tensor, as_double), axes, BinaryOp::add),
               [&](const Expr& sum) { return sum / count; });
  }
  const Tensor counted =
      map(tensor, [&](const Expr& x) { return tuple({as_double(x), as_double(ops::is_valid(x))}); });
  return map(reduce(counted, axes, BinaryOp::add),
             [](const Expr& totals) { return ops::lifted_binary(BinaryOp::divide, totals[0], totals[1]); });
}

Tensor extreme_index(const Tensor& tensor, std::size_t axis, BinaryOp op) {
  const auto numbered = [](const Expr& x, const Expr& index) {
    return tuple({x, x.type().is_nullable() ? if_else(ops::is_valid(x), index, integer(-1)) : index});
  };
  const Combiner combiner = ops::position_combiner(op, Type::structure({tensor.element(), ScalarKind::i64}));
  return map(reduce_entries(tensor, {axis}, combiner, numbered), [](const Expr& pair) { return pair[1]; });
}

Tensor with_unit_axes(const Tensor& tensor, Axes axes) {
  std::ranges::sort(axes);
  std::vector<Selection> selections = resolve(tensor.shape(), {});
  for (const std::size_t axis : axes)
    selections.emplace(selections.begin() + static_cast<std::ptrdiff_t>(axis));
  return select(tensor, selections);
}

Tensor along(const Tensor& tensor, std::size_t axis, const UnaryFunction& function) {
  const Axes order = with_last(axis, tensor.rank());
  const Tensor lines = transpose(tensor, order);
  const Shape shape = lines.shape();
  const Expr elements = flat(lines);
  const std::int64_t count = size_of(std::span(shape).first(shape.size() - 1));
  if (count == 1) return transpose(tensor_of(function(elements), shape), inverse(order));
  const Expr extent = extent_input(shape.back(), 1);
  const auto line = [&](const Expr& i) { return function(slice(elements, i * extent, extent)); };
  const Type element = line(integer(0)).type().element();
  const Expr rows = count == kUnknown ? length(elements) / max(extent, 1) : extent_input(count, 0);
  // The range tells the planner how long the result is.
  const auto add = [&](const Expr& builder, const Expr& i, const Expr& /*same*/) {
    return for_each(zip({range(extent), line(i)}), builder,
                    [](const Expr& b, const Expr&, const Expr& x) { return merge(b, field(x, 1)); });
  };
  return transpose(stored_tensor(result(for_each(range(rows), appender(element), add)), shape),
                   inverse(order));
}

}  // namespace spotweld::ir::dense
