// Each block fills a table of its own, and their entries are then merged.

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "runtime/cpu/collectors.h"
#include "runtime/cpu/index_tables.h"
#include "runtime/pipeline/merge_tables.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

class HashCollector : public Collector {
 public:
  HashCollector(const compiler::Target& target, std::int64_t rows, const Resources& resources)
      : builder_(target.builder),
        is_probed_(target.is_probed),
        rows_(rows),
        resources_(resources),
        entries_(resources.memory, Spilling::if_short) {}

  // Where no float is combined, the tasks cannot change the result, so the threads may set them.
  void choose_sweep(std::int64_t work, bool has_inner_loop) override {
    // The bytes of strings count as work, but a table costs by the row.
    if (!has_inner_loop) work_per_row_ = std::max<std::int64_t>(work / std::max<std::int64_t>(rows_, 1), 1);
    follows_threads_ = !has_inner_loop && combines_exactly();
    if (!follows_threads_ && work / work_per_row_ > kLongTask && are_more_tables_cheap())
      rows_per_table_ = kRowsPerCheapTable;
  }

  // A row costs several times what it does in a plain loop.
  [[nodiscard]] std::int64_t grain(std::int64_t usual) const override {
    return follows_threads_ && is_probed_ ? usual / kCostOfRow : usual;
  }

  // The merge sees a key once for each block that has it.
  [[nodiscard]] std::int64_t most_tasks(std::int64_t work) const override {
    const std::int64_t threads = resources_.executor.threads();
    work /= work_per_row_;
    return follows_threads_ ? threads * (work / threads < kLongTask ? 1 : 2)
                            : std::max(work / rows_per_table_, kUsualTables);
  }

  [[nodiscard]] bool grows() const override { return true; }

  void begin(const Schedule& schedule) override {
    // Values that bypass a table are merged later than those that follow them into it.
    if (schedule.blocks.size() > 2 && builder_.combiner.is_commutative())
      bypass_threshold_ = resources_.executor.grain(kCachedKeys);
  }

  [[nodiscard]] Value argument(Sweep /*sweep*/, const Block& /*block*/) const override {
    return Scalar::of(bypass_threshold_);
  }

  void consume(Rows rows, Value output) override {
    if (rows.size() == rows_) {
      only_table_ = std::move(output);
    } else {
      entries_.consume(rows, output.fields()[kEntries]);
    }
  }

  Value finish() override {
    if (only_table_) return *only_table_;
    const Vector entries = entries_.finish().vector();
    // If no block has met a key twice, they are likely to be distinct, and building the index shows it.
    if (is_probed_ && entries.length() == rows_) {
      if (auto dictionary = index_if_distinct(resources_.backend, entries, builder_.key)) return *dictionary;
    }
    return merge_tables(resources_.backend, builder_, entries);
  }

 private:
  [[nodiscard]] bool combines_exactly() const {
    const auto is_inexact = [](const Type& type) { return type.is_scalar() && is_float(type.scalar()); };
    bool has_float = std::ranges::any_of(leaves(builder_.value), is_inexact);
    if (const CustomCombiner* custom = builder_.combiner.custom.get())
      for_each_node(custom->function.body, [&](const Expr& node) { has_float |= is_inexact(node.type()); });
    return !has_float;
  }

  // They are if a sample has very few keys, or if hardly any repeats, so that rows will bypass the tables.
  [[nodiscard]] bool are_more_tables_cheap() const {
    const std::optional<Value> table =
        resources_.loop->sample(Sweep::build, 0.5, kSampledWork * work_per_row_);
    const std::int64_t keys = table ? table->fields()[kEntries].vector().length() : 0;
    return table && (keys <= kSampledWork / 4 || keys >= kSampledWork - kSampledWork / 512);
  }

  static constexpr std::int64_t kCostOfRow = 8;
  static constexpr std::int64_t kSampledWork = 1 << 13;
  static constexpr std::int64_t kRowsPerCheapTable = 1 << 17;
  static constexpr std::int64_t kUsualTables = 16;
  static constexpr std::int64_t kRowsPerTable = 1 << 20;
  static constexpr std::int64_t kLongTask = 1 << 22;
  static constexpr std::int64_t kCachedKeys = 1 << 13;

  const BuilderType& builder_;
  bool is_probed_;
  std::int64_t rows_;
  Resources resources_;
  std::int64_t work_per_row_ = 1;
  bool follows_threads_ = false;
  std::int64_t rows_per_table_ = kRowsPerTable;
  std::int64_t bypass_threshold_ = std::numeric_limits<std::int64_t>::max();
  std::optional<Value> only_table_;
  AppendSink entries_;
};

}  // namespace

std::unique_ptr<Collector> make_hash_collector(const compiler::Target& target, std::int64_t rows,
                                               const Resources& resources) {
  return std::make_unique<HashCollector>(target, rows, resources);
}

}  // namespace spotweld::runtime::cpu
