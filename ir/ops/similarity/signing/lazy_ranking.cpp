#include "ir/ops/similarity/signing/lazy_ranking.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <utility>

#include "ir/analysis/constants.h"
#include "ir/data/leaves.h"
#include "ir/data/source.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/signing/host_table.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::ir::ops {
namespace {

/// How many (column, sample) pairs one evaluation ranks. A ranking outlasts the context that makes it, so it
/// passes through that context's memory a slab at a time.
constexpr std::int64_t kSlab = std::int64_t{1} << 21;

/// The length of a matrix's longest row, if that can be known without computing the matrix.
std::optional<Expr> longest_row(const Expr& matrix) {
  const Expr rows = rows_of("minhash", matrix);
  if (const std::optional<Expr> offsets = offsets_at_hand(rows)) {
    const auto size = [&](const Expr& row) {
      return cast(ScalarKind::i64, lookup(*offsets, row + 1) - lookup(*offsets, row));
    };
    return reduce(map(range(max(length(*offsets) - 1, 0)), size), BinaryOp::max);
  }
  const std::optional<Expr> held = value_at_hand(rows);
  return held ? std::optional(reduce(map(*held, length), BinaryOp::max)) : std::nullopt;
}

Value no_ranking() {
  Value::Fields parts;
  const Type type = ranking_type();
  for (const Type& part : type.fields()) parts.emplace_back(Vector(Chunk::empty(part.element())));
  return parts;
}

/// Copies a packed vector of scalars into `whole`, from the element `start` on.
void place(const Vector& part, const Chunk& whole, std::int64_t start) {
  const std::int64_t size = whole.column.stride;
  std::memcpy(cells_of<std::byte>(whole).data() + start * size, part.chunks()[0].column.data,
              part.length() * size);
}

Value rank(const Vector& variables, std::int64_t dim, std::int64_t samples, const Evaluator& evaluator) {
  const std::int64_t depth = ranking_depth(samples);
  const Chunk least_bounds = allocate_table(ScalarKind::u8, dim);
  const Chunk ranks = allocate_table(ScalarKind::u64, dim, depth * kWordsInRank);
  const std::int64_t step = std::max<std::int64_t>(kSlab / samples, 1);
  const std::int64_t column_size = samples * kMinHashVariableCount;
  for (std::int64_t first = 0; first < dim; first += step) {
    const std::int64_t count = std::min(step, dim - first);
    const Expr slab =
        input(variables.slice(first * column_size, count * column_size), Type::vector(ScalarKind::f32));
    const Expr ranked = rank_columns({slab, number_input(count), number_input(samples)}, number_input(depth));
    const Value parts = evaluator.view(input(evaluator.evaluate(ranked), ranked.type()));
    place(parts.fields()[kLeastBounds].vector(), least_bounds, first);
    place(parts.fields()[kRanks].vector(), ranks, first * depth * kWordsInRank);
  }
  return Value::Fields{Vector(least_bounds), Vector(ranks)};
}

}  // namespace

class LazyRanking::State {
 public:
  /// `source` is the table of variables, or the ranking itself.
  State(Value source, std::int64_t dim, std::int64_t samples)
      : dim(dim), samples(samples), held_(std::move(source)) {}

  [[nodiscard]] bool is_made() {
    const std::scoped_lock lock(mutex_);
    return held_.is_structure();
  }

  /// The ranking, or an empty one if memory is too short to make it.
  Value get(const Evaluator& evaluator) {
    const std::scoped_lock lock(mutex_);
    try {
      if (held_.is_vector()) held_ = rank(held_.vector(), dim, samples, evaluator);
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
  Value held_;
};

class LazyRanking::Request : public DeferredInput {
 public:
  Request(std::shared_ptr<State> state, std::optional<Expr> longest)
      : state_(std::move(state)), longest_row_(std::move(longest)) {}

  [[nodiscard]] Value resolve(const Evaluator& evaluator) const override {
    return state_->is_made() || may_have_long_row(evaluator) ? state_->get(evaluator) : no_ranking();
  }

  [[nodiscard]] std::optional<Exprs> operands() const override { return Exprs(); }

 private:
  [[nodiscard]] bool may_have_long_row(const Evaluator& evaluator) const try {
    return !longest_row_ ||
           evaluator.evaluate(*longest_row_).integer() >= shortest_pruned_row(state_->samples);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::deadline_exceeded) throw;
    return false;  // It is for the program to report a bad matrix, if it comes to it.
  }

  std::shared_ptr<State> state_;
  std::optional<Expr> longest_row_;
};

LazyRanking::LazyRanking(std::shared_ptr<State> state) : state_(std::move(state)) {}

std::optional<LazyRanking> LazyRanking::of(const Vector& variables, std::int64_t dim, std::int64_t samples) {
  if (dim < shortest_pruned_row(samples)) return std::nullopt;
  return LazyRanking(std::make_shared<State>(variables, dim, samples));
}

MinHashRanking LazyRanking::inputs(const Expr& matrix) const {
  const std::shared_ptr<const DeferredInput> request =
      std::make_shared<const Request>(state_, longest_row(matrix));
  return {input(request, ranking_type()), number_input(ranking_depth(state_->samples)),
          number_input(shortest_pruned_row(state_->samples))};
}

LazyRanking LazyRanking::persist(const Evaluator& evaluator) const {
  const Value made = state_->get(evaluator);
  if (!state_->is_made()) return *this;
  return LazyRanking(
      std::make_shared<State>(evaluator.evaluate(input(made, ranking_type())), state_->dim, state_->samples));
}

}  // namespace spotweld::ir::ops
