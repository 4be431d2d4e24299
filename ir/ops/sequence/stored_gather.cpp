#include "ir/ops/sequence/stored_gather.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/inputs.h"
#include "ir/core/graph.h"
#include "ir/data/leaves.h"
#include "ir/data/picked_source.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

// Whether it holds no vectors, and all its scalars lie in sources.
bool is_flat_and_stored(const Chunk& chunk) {
  if (chunk.form != Form::structs) return chunk.column.source != nullptr;
  return !chunk.children.empty() && std::ranges::all_of(chunk.children, is_flat_and_stored);
}

Chunk pick_from(const Chunk& chunk, const Chunk& starts, const Chunk& offsets) {
  if (chunk.form == Form::scalars) return pick_ranges(chunk.column, starts, offsets).chunks()[0];
  Chunk picked{Form::structs, offsets.offset(starts.length)};
  for (const Chunk& field : chunk.children) picked.children.push_back(pick_from(field, starts, offsets));
  return picked;
}

class StoredGather : public DeferredInput {
 public:
  StoredGather(Expr vector, Expr indices, BinaryFunction pick)
      : vector_(std::move(vector)), indices_(std::move(indices)), pick_(std::move(pick)) {}

  [[nodiscard]] Value resolve(const Evaluator& evaluator) const override {
    const Value both = evaluator.view(tuple({vector_, indices_}));
    const Vector& all = both.fields()[0].vector();
    const Expr indices = input(both.fields()[1], indices_.type());
    const Chunk& chunk = all.chunks()[0];
    const bool is_nested = chunk.form == Form::vectors;
    const Chunk& stored = is_nested ? chunk.children[0] : chunk;
    const std::int64_t count = both.fields()[1].vector().length();
    if (all.chunks().size() > 1 || count == 0 || !is_flat_and_stored(stored) ||
        count * kCostOfPicking > stored.length)
      return evaluator.evaluate(pick_(input(all, vector_.type()), indices));

    // Of elements that hold nothing, `pick` only checks the indices.
    const Expr hollow = input(Vector(Chunk{Form::structs, all.length()}), Type::vector(Type::structure({})));
    const Expr positions = map(zip({indices, pick_(hollow, indices)}),
                               [](const Expr& pair) { return cast(ScalarKind::i64, pair[0]); });
    // Evaluating packs them, and viewing brings them to the host.
    const Expr wanted = wanted_ranges(chunk, positions);
    const Value found = evaluator.view(input(evaluator.evaluate(wanted), wanted.type()));
    Chunk offsets = found.fields()[1].vector().chunks()[0];
    offsets.column.is_result = false;  // A result has the narrowest offsets that serve.
    Chunk picked = pick_from(stored, found.fields()[0].vector().chunks()[0], offsets);
    return Vector(is_nested ? Chunk{Form::vectors, count, offsets.column, {std::move(picked)}}
                            : std::move(picked));
  }

  [[nodiscard]] std::optional<Exprs> operands() const override { return Exprs{vector_, indices_}; }

 private:
  // The starts and the offsets of `pick_ranges`.
  static Expr wanted_ranges(const Chunk& chunk, const Expr& positions) {
    const Expr counter = range(length(positions) + 1);
    if (chunk.form != Form::vectors) return tuple({positions, map(counter, std::identity())});
    const Expr offsets =
        input(Vector(Chunk::of(chunk.column, chunk.length + 1)), Type::vector(chunk.column.kind));
    const auto offset = [&](const Expr& row) { return cast(ScalarKind::i64, lookup(offsets, row)); };
    const Expr sizes = map(counter, [&](const Expr& i) {
      const Expr row = lookup(positions, i - 1);
      return if_else(i == 0, integer(0), offset(row + 1) - offset(row));
    });
    return tuple({map(positions, offset), scan(sizes, BinaryOp::add)});
  }

  Expr vector_;
  Expr indices_;
  BinaryFunction pick_;
};

class StoredRuns : public DeferredInput {
 public:
  StoredRuns(Expr vector, Expr starts, std::int64_t length)
      : vector_(std::move(vector)), starts_(std::move(starts)), length_(number_input(length)) {}

  [[nodiscard]] Value resolve(const Evaluator& evaluator) const override {
    const Vector all = evaluator.view(vector_).vector();
    if (all.chunks().size() > 1 || !is_flat_and_stored(all.chunks()[0])) {
      const Expr elements = input(all, vector_.type());
      return evaluator.evaluate(map(range(length(starts_) * length_), [&](const Expr& i) {
        return lookup(elements, lookup(starts_, i / length_) + i % length_);
      }));
    }
    const Expr wanted =
        tuple({starts_, map(range(length(starts_) + 1), [&](const Expr& i) { return i * length_; })});
    const Value found = evaluator.view(input(evaluator.evaluate(wanted), wanted.type()));
    return Vector(pick_from(all.chunks()[0], found.fields()[0].vector().chunks()[0],
                            found.fields()[1].vector().chunks()[0]));
  }

  [[nodiscard]] std::optional<Exprs> operands() const override { return Exprs{vector_, starts_}; }

 private:
  Expr vector_;
  Expr starts_;
  Expr length_;
};

}  // namespace

std::optional<Expr> gather_stored(const Expr& vector, const Expr& indices, const BinaryFunction& pick) {
  if (!views_deferred(vector) || !is_closed(tuple({vector, indices}))) return std::nullopt;
  return input(
      std::shared_ptr<const DeferredInput>(std::make_shared<const StoredGather>(vector, indices, pick)),
      vector.type());
}

std::optional<Expr> gather_stored_runs(const Expr& vector, const Expr& starts, std::int64_t length) {
  if (!views_deferred(vector) || !is_closed(tuple({vector, starts}))) return std::nullopt;
  return input(
      std::shared_ptr<const DeferredInput>(std::make_shared<const StoredRuns>(vector, starts, length)),
      vector.type());
}

}  // namespace spotweld::ir::ops
