#include "bindings/cpp/similarity/lazy_ranking.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <mutex>
#include <utility>

#include "bindings/cpp/access.h"
#include "ir/analysis/constants.h"
#include "ir/data/leaves.h"
#include "ir/data/source.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/memory/memory.h"
#include "runtime/pipeline/residence.h"

namespace spotweld::detail {
namespace {

namespace ops = ir::ops;
using ir::Expr;
using Evaluate = std::function<ir::Value(const Expr&)>;

/// How many (column, sample) pairs one evaluation ranks. A ranking outlasts the context that makes it, so it
/// passes through that context's memory a slab at a time.
constexpr std::int64_t kSlab = std::int64_t{1} << 21;

/// The length of a matrix's longest row, if that can be known without computing the matrix.
std::optional<Expr> longest_row(const Expr& matrix) {
  const Expr rows = ops::rows_of("minhash", matrix);
  if (const std::optional<Expr> offsets = ir::offsets_at_hand(rows)) {
    const auto size = [&](const Expr& row) {
      return ir::cast(ScalarKind::i64, ir::lookup(*offsets, row + 1) - ir::lookup(*offsets, row));
    };
    return ops::reduce(ops::map(ir::range(max(ir::length(*offsets) - 1, 0)), size), ir::BinaryOp::max);
  }
  const std::optional<Expr> held = ir::value_at_hand(rows);
  return held ? std::optional(ops::reduce(ops::map(*held, ir::length), ir::BinaryOp::max)) : std::nullopt;
}

ir::Value no_ranking() {
  ir::Value::Fields parts;
  const Type type = ops::ranking_type();
  for (const Type& part : type.fields()) parts.emplace_back(ir::Vector(ir::Chunk::empty(part.element())));
  return parts;
}

/// Copies a packed vector of scalars into `whole`, from the element `start` on.
void place(const ir::Vector& part, const ir::Chunk& whole, std::int64_t start) {
  const std::int64_t size = whole.column.stride;
  std::memcpy(runtime::writable<std::byte>(whole.column) + start * size, part.chunks()[0].column.data,
              part.length() * size);
}

ir::Value rank(const ir::Vector& variables, std::int64_t dim, std::int64_t samples,
               const Evaluate& evaluate) {
  const runtime::Memory memory(0);
  const std::int64_t depth = ops::ranking_depth(samples);
  const ir::Chunk least_bounds = memory.allocate(ScalarKind::u8, dim);
  const ir::Chunk ranks = memory.allocate(ScalarKind::u64, dim * depth * ops::kWordsInRank);
  const std::int64_t step = std::max<std::int64_t>(kSlab / samples, 1);
  const std::int64_t column_size = samples * ops::kMinHashVariableCount;
  for (std::int64_t first = 0; first < dim; first += step) {
    const std::int64_t count = std::min(step, dim - first);
    const Expr slab =
        ir::input(variables.slice(first * column_size, count * column_size), Type::vector(ScalarKind::f32));
    const Expr ranked =
        ops::rank_columns({slab, scalar_input(count), scalar_input(samples)}, scalar_input(depth));
    const ir::Value parts = runtime::on_host(evaluate(ranked), ranked.type(), memory);
    place(parts.fields()[ops::kLeastBounds].vector(), least_bounds, first);
    place(parts.fields()[ops::kRanks].vector(), ranks, first * depth * ops::kWordsInRank);
  }
  return ir::Value::Fields{ir::Vector(least_bounds), ir::Vector(ranks)};
}

}  // namespace

class LazyRanking::State {
 public:
  /// `source` is the table of variables, or the ranking itself.
  State(ir::Value source, std::int64_t dim, std::int64_t samples)
      : dim(dim), samples(samples), held_(std::move(source)) {}

  [[nodiscard]] bool is_made() {
    const std::scoped_lock lock(mutex_);
    return held_.is_structure();
  }

  /// The ranking, or an empty one if memory is too short to make it.
  ir::Value get(const Evaluate& evaluate) {
    const std::scoped_lock lock(mutex_);
    try {
      if (held_.is_vector()) held_ = rank(held_.vector(), dim, samples, evaluate);
      return held_;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory) throw;
    }
    return no_ranking();
  }

  const std::int64_t dim;
  const std::int64_t samples;

 private:
  std::mutex mutex_;
  ir::Value held_;
};

class LazyRanking::Request : public ir::DeferredInput {
 public:
  Request(std::shared_ptr<State> state, std::optional<Expr> longest)
      : state_(std::move(state)), longest_row_(std::move(longest)) {}

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& evaluator) const override {
    return state_->is_made() || may_have_long_row(evaluator) ? state_->get(evaluator.evaluate) : no_ranking();
  }

  [[nodiscard]] std::optional<ir::Exprs> operands() const override { return ir::Exprs(); }

 private:
  [[nodiscard]] bool may_have_long_row(const ir::Evaluator& evaluator) const try {
    return !longest_row_ ||
           evaluator.evaluate(*longest_row_).integer() >= ops::shortest_pruned_row(state_->samples);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::deadline_exceeded) throw;
    return false;  // It is for the program to report a bad matrix, if it comes to it.
  }

  std::shared_ptr<State> state_;
  std::optional<Expr> longest_row_;
};

LazyRanking::LazyRanking(std::shared_ptr<State> state) : state_(std::move(state)) {}

std::optional<LazyRanking> LazyRanking::of(const ir::Vector& variables, std::int64_t dim,
                                           std::int64_t samples) {
  if (dim < ops::shortest_pruned_row(samples)) return std::nullopt;
  return LazyRanking(std::make_shared<State>(variables, dim, samples));
}

ops::MinHashRanking LazyRanking::inputs(const Expr& matrix) const {
  const std::shared_ptr<const ir::DeferredInput> request =
      std::make_shared<const Request>(state_, longest_row(matrix));
  return {ir::input(request, ops::ranking_type()), scalar_input(ops::ranking_depth(state_->samples)),
          scalar_input(ops::shortest_pruned_row(state_->samples))};
}

LazyRanking LazyRanking::persist(const Context& context) const {
  const auto evaluate = [&](const Expr& graph) { return unwrap(*held_data(context.persist(wrap(graph)))); };
  const ir::Value made = state_->get(evaluate);
  if (!state_->is_made()) return *this;
  return LazyRanking(
      std::make_shared<State>(evaluate(ir::input(made, ops::ranking_type())), state_->dim, state_->samples));
}

}  // namespace spotweld::detail
