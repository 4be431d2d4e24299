// Each task adds into a private copy of the vector, and the copies are then folded. If that would leave most
// threads idle, or if a copy is too large for memory, the values are staged and partitioned by position
// instead. That makes the same copies, and so the same bits.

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

// The copies, end to end, of `staged` pairs that each lie beside the position at which its copy starts.
Lambda scattering_program(const BuilderType& builder) {
  const Expr staged = variable("staged", Type::vector(Type::structure({builder.merged(), ScalarKind::i64})));
  const Expr size = variable("size", ScalarKind::i64);
  const Expr bits = variable("bits", ScalarKind::i64);
  const auto fill = [&](const Expr& copy, const Expr& part, const Expr& partition) {
    const Expr blank = ops::map(range(part), [&](const Expr&) { return identity_code(builder); });
    const auto add = [](const Expr& b, const Expr&, const Expr& x) {
      return merge(b, tuple({cast(ScalarKind::i64, x[0]), x[1]}));
    };
    return ops::merge_all(result(for_each(partition, vecmerger(blank, builder.combiner), add)), copy);
  };
  const auto in_copy = [](const Expr&, const Expr& x) { return tuple({x[1] + x[0][0], x[0][1]}); };
  return {{staged, size, bits},
          result(compiler::for_each_partition(staged, in_copy, size, bits, appender(builder.value), fill))};
}

class IndexedCollector : public Collector {
 public:
  IndexedCollector(const BuilderType& builder, Vector initial, const Resources& resources, Spilling spilling)
      : builder_(builder),
        initial_(std::move(initial)),
        resources_(resources),
        spilling_(spilling),
        staged_(resources.memory, Spilling::if_short) {}

  void expect_runs() override { has_runs_ = true; }

  void choose_sweep(std::int64_t work, bool has_inner_loop) override {
    const bool is_large = (work >> resources_.backend.partition_bits()) >= compiler::kFewestPartitions;
    const bool has_idle_threads =
        resources_.executor.threads() >= kCostOfStaging * std::max<std::int64_t>(most_tasks(work), 1);
    const bool is_too_large = size() * flat_size(builder_.value) > resources_.memory.limit() / 4;
    // A run's values are totalled first, so the bits depend on where staging would cut the runs.
    stages_ = is_too_large || (!has_inner_loop && !has_runs_ && is_large && has_idle_threads);
  }

  [[nodiscard]] Sweep sweep() const override { return stages_ ? Sweep::stage : Sweep::build; }

  // Each copy is filled and then folded, which should not cost more than the merging does. Once there are
  // enough copies for a large machine, it should cost far less.
  [[nodiscard]] std::int64_t most_tasks(std::int64_t work) const override {
    const std::int64_t fitting =
        kBudgetsForCopies * resources_.memory.task_budget() / (size() * flat_size(builder_.value) + 1);
    const std::int64_t copies = work / 2 / (size() + 1);
    const std::int64_t enough = has_runs_ ? kFewCopies : kEnoughCopies;
    return std::min({std::max(copies / kCheapShare, std::min(copies, enough)), kMostCopies, fitting});
  }
  [[nodiscard]] bool grows() const override { return stages_; }
  [[nodiscard]] bool can_rerun_blocks() const override { return stages_; }
  [[nodiscard]] bool allows_more_tasks() const override { return stages_; }
  [[nodiscard]] std::int64_t key_limit() const override { return size(); }

  void begin(const Schedule& schedule) override {
    first_rows_.assign(schedule.tasks.begin(), schedule.tasks.end() - 1);
    if (!stages_) copies_ = resources_.memory.allocate(builder_.value, element_count(size(), count()));
  }

  [[nodiscard]] Value argument(Sweep /*sweep*/, const Block& block) const override {
    if (stages_) return Scalar::of(size());
    return Vector(copies_.slice(static_cast<std::int64_t>(block.task) * size(), size()));
  }

  void consume(Rows rows, Value output) override {
    if (!stages_) return;
    const std::int64_t copy = std::ranges::upper_bound(first_rows_, rows.first) - first_rows_.begin() - 1;
    Column start = own_column(ScalarKind::i64, std::vector{copy * size()});
    start.stride = 0;
    const Vector& pairs = output.vector();
    staged_.consume(rows, ir::zip(std::array{pairs, Vector(Chunk::of(start, pairs.length()))}));
  }

  Value finish() override {
    const std::array<Value, 4> arguments = {initial_, stages_ ? scattered() : Vector(copies_),
                                            Scalar::of(count()), Scalar::of(size())};
    return resources_.backend.run_helper(folding_program(builder_), arguments, spilling_);
  }

 private:
  static constexpr std::int64_t kCheapShare = 16;
  static constexpr std::int64_t kFewCopies = 4;
  static constexpr std::int64_t kEnoughCopies = 64;
  static constexpr std::int64_t kMostCopies = 256;
  static constexpr std::int64_t kBudgetsForCopies = 8;
  // Staging and partitioning are about three times the work of merging into a copy.
  static constexpr std::int64_t kCostOfStaging = 3;

  [[nodiscard]] std::int64_t size() const { return initial_.length(); }
  [[nodiscard]] std::int64_t count() const { return std::ssize(first_rows_); }

  Value scattered() {
    const std::array<Value, 3> arguments = {staged_.finish(), Scalar::of(size() * count()),
                                            Scalar::of(resources_.backend.partition_bits())};
    return resources_.backend.run_helper(scattering_program(builder_), arguments);
  }

  const BuilderType& builder_;
  Vector initial_;
  Resources resources_;
  Spilling spilling_;
  bool has_runs_ = false;
  bool stages_ = false;
  std::vector<std::int64_t> first_rows_;  ///< Of each copy.
  Chunk copies_;
  AppendSink staged_;
};

}  // namespace

std::unique_ptr<Collector> make_indexed_collector(const BuilderType& builder, const Vector& initial,
                                                  const Resources& resources, Spilling spilling) {
  return std::make_unique<IndexedCollector>(builder, initial, resources, spilling);
}

}  // namespace spotweld::runtime::cpu
