#include <algorithm>
#include <array>

#include "compiler/lowering/partitioned_scatter.h"
#include "ir/core/combiner.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/cpu/collectors.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

Lambda folding_program(const BuilderType& builder) {
  const Expr initial = variable("initial", builder.result());
  const Expr copies = variable("copies", builder.result());
  const Expr count = variable("count", ScalarKind::i64);
  const Expr size = variable("size", ScalarKind::i64);
  return {{initial, copies, count, size}, ops::map_with_index(initial, [&](const Expr& i, const Expr& first) {
            return result(for_each(range(count), merge(merger(builder.value, builder.combiner), first),
                                   [&](const Expr& b, const Expr& copy, const Expr&) {
                                     return merge(b, lookup(copies, copy * size + i));
                                   }));
          })};
}

// The one copy that a single block would have made of the `staged` pairs.
Lambda scattering_program(const BuilderType& builder) {
  const Expr staged = variable("staged", Type::vector(builder.merged()));
  const Expr size = variable("size", ScalarKind::i64);
  const Expr bits = variable("bits", ScalarKind::i64);
  const auto fill = [&](const Expr& copy, const Expr& part, const Expr& partition) {
    const Expr blank = ops::map(range(part), [&](const Expr&) { return identity_code(builder); });
    const auto add = [](const Expr& b, const Expr&, const Expr& x) {
      return merge(b, tuple({cast(ScalarKind::i64, x[0]), x[1]}));
    };
    return ops::merge_all(result(for_each(partition, vecmerger(blank, builder.combiner), add)), copy);
  };
  const auto same = [](const Expr&, const Expr& pair) { return pair; };
  return {{staged, size, bits},
          result(compiler::for_each_partition(staged, same, size, bits, appender(builder.value), fill))};
}

class IndexedCollector : public Collector {
 public:
  IndexedCollector(const BuilderType& builder, Vector initial, const Resources& resources)
      : builder_(builder), initial_(std::move(initial)), resources_(resources) {}

  // Staging gives the same bits as one copy does, so here the threads may choose.
  Sweep choose_sweep(std::int64_t work, bool has_inner_loop) override {
    const bool is_large = (work >> resources_.backend.partition_bits()) >= compiler::kFewestPartitions;
    stages_ = !has_inner_loop && is_large && most_blocks(work) <= 1 &&
              resources_.executor.threads() >= kFewestThreads;
    return stages_ ? Sweep::stage : Sweep::build;
  }

  // Each copy is filled and then folded, which should not cost more than the merging does.
  [[nodiscard]] std::int64_t most_blocks(std::int64_t work) const override {
    return stages_ ? work : std::min(work / 2 / (size() + 1), kMostCopies);
  }
  [[nodiscard]] std::int64_t key_limit() const override { return size(); }

  void begin(std::span<const std::int64_t> starts) override {
    if (!stages_)
      copies_ = resources_.memory.allocate(builder_.value, element_count(size(), std::ssize(starts) - 1));
  }

  [[nodiscard]] Value argument(Sweep /*sweep*/, std::size_t block) const override {
    if (stages_) return Scalar::of(size());
    return Vector(copies_.slice(static_cast<std::int64_t>(block) * size(), size()));
  }

  Value finish(Outputs outputs) override {
    const std::int64_t count = stages_ ? 1 : std::ssize(outputs);
    const Value copies = stages_ ? scattered(outputs) : Vector(copies_);
    const std::array<Value, 4> arguments = {initial_, copies, Scalar::of(count), Scalar::of(size())};
    return resources_.backend.run_helper(folding_program(builder_), arguments);
  }

 private:
  static constexpr std::int64_t kMostCopies = 256;
  // Staging and partitioning are about three times the work of merging into one copy.
  static constexpr int kFewestThreads = 3;

  [[nodiscard]] std::int64_t size() const { return initial_.length(); }

  [[nodiscard]] Value scattered(const Outputs& staged) const {
    const std::array<Value, 3> arguments = {chain_outputs(staged), Scalar::of(size()),
                                            Scalar::of(resources_.backend.partition_bits())};
    return resources_.backend.run_helper(scattering_program(builder_), arguments);
  }

  const BuilderType& builder_;
  Vector initial_;
  Resources resources_;
  bool stages_ = false;
  Chunk copies_;
};

}  // namespace

std::unique_ptr<Collector> make_indexed_collector(const BuilderType& builder, const Vector& initial,
                                                  const Resources& resources) {
  return std::make_unique<IndexedCollector>(builder, initial, resources);
}

}  // namespace spotweld::runtime::cpu
