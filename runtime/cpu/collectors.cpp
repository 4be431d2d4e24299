#include "runtime/cpu/collectors.h"

#include <algorithm>
#include <array>
#include <limits>

#include "ir/core/combiner.h"
#include "ir/interpreter/combine.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/cpu/index_tables.h"
#include "runtime/pipeline/merge_tables.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;
using compiler::Strategy;
using compiler::Target;

Value combine_tree(const BuilderType& builder, std::span<const Value> totals) {
  if (totals.size() == 1) return totals[0];
  const std::size_t half = totals.size() / 2;
  return combine(builder, combine_tree(builder, totals.first(half)),
                 combine_tree(builder, totals.subspan(half)));
}

void add_addresses(const Chunk& flat, std::vector<void*>& addresses) {
  if (flat.form == Form::scalars) addresses.push_back(writable<std::byte>(flat.column));
  for (const Chunk& field : flat.children) add_addresses(field, addresses);
}

class ReduceCollector : public Collector {
 public:
  explicit ReduceCollector(const BuilderType& builder) : builder_(builder) {}
  Value finish(Outputs outputs) override { return combine_tree(builder_, outputs); }

 private:
  const BuilderType& builder_;
};

class AppendCollector : public Collector {
 public:
  /// For a partitioner's values, `groups` is its number of them. Nothing reads any other's.
  explicit AppendCollector(std::int64_t groups) : groups_(groups) {}

  [[nodiscard]] Value argument(Sweep /*sweep*/, std::size_t /*block*/) const override {
    return Scalar::of(groups_);
  }
  [[nodiscard]] std::int64_t key_limit() const override { return groups_; }
  Value finish(Outputs outputs) override { return chain_outputs(outputs); }

 private:
  std::int64_t groups_;
};

class StoreCollector : public Collector {
 public:
  StoreCollector(Type element, std::int64_t per_row, const Resources& resources, Destination destination)
      : element_(std::move(element)), per_row_(per_row), resources_(resources), destination_(destination) {}

  void begin(std::span<const std::int64_t> starts) override {
    starts_ = starts;
    const std::int64_t length = element_count(starts.back(), per_row_);
    const bool fits = !destination_.columns.empty() && length <= destination_.capacity;
    std::size_t column = 0;
    result_ = result_columns(element_, length, nullptr, [&](std::int64_t size) {
      void* given = fits ? destination_.columns[column++] : nullptr;
      return given != nullptr ? Bytes(Bytes(), static_cast<std::byte*>(given))
                              : resources_.memory.allocate(length, size);
    });
  }

  [[nodiscard]] Value argument(Sweep /*sweep*/, std::size_t block) const override {
    return Vector(result_.slice(starts_[block] * per_row_, (starts_[block + 1] - starts_[block]) * per_row_));
  }

  Value adopt(std::size_t block, Value result) override {
    std::vector<void*> columns;
    add_addresses(argument(Sweep::build, block).vector().chunks()[0], columns);
    const Expr values = variable("values", Type::vector(element_));
    Backend& backend = resources_.backend;
    const auto copying =
        backend.prepare({{values}, ops::collect(values, appender(element_))}, std::vector<std::string>());
    backend.run(*copying, std::array{result}, {columns, result.vector().length()});
    return {};
  }

  Value finish(Outputs /*outputs*/) override { return Vector(result_); }

 private:
  Type element_;
  std::int64_t per_row_;
  Resources resources_;
  Destination destination_;
  std::span<const std::int64_t> starts_;
  Chunk result_;
};

class ScanCollector : public StoreCollector {
 public:
  ScanCollector(const BuilderType& builder, std::int64_t per_row, const Resources& resources,
                Destination destination)
      : StoreCollector(builder.total(), per_row, resources, destination), builder_(builder) {}

  [[nodiscard]] Value argument(Sweep sweep, std::size_t block) const override {
    if (sweep == Sweep::count) return Value::Fields();
    return Value::Fields{carries_[block], StoreCollector::argument(sweep, block)};
  }

  void counted(const Outputs& totals) override {
    carries_ = {identity(builder_)};
    for (const Value& total : totals) carries_.push_back(combine(builder_, carries_.back(), total));
  }

 private:
  const BuilderType& builder_;
  std::vector<Value> carries_;
};

class HashCollector : public Collector {
 public:
  HashCollector(const Target& target, const Resources& resources)
      : builder_(target.builder), is_probed_(target.is_probed), resources_(resources) {}

  // Where no float is combined, the blocks cannot change the result, so the threads may set them.
  Sweep choose_sweep(std::int64_t /*work*/, bool has_inner_loop) override {
    const auto is_exact = [](const Type& leaf) { return !is_float(leaf.scalar()); };
    follows_threads_ = !has_inner_loop && builder_.combiner.custom == nullptr &&
                       std::ranges::all_of(leaves(builder_.value), is_exact);
    return Sweep::build;
  }

  // The merge sees a key once for each block that has it.
  [[nodiscard]] std::int64_t most_blocks(std::int64_t work) const override {
    const std::int64_t threads = resources_.executor.threads();
    return follows_threads_ ? threads * (work / threads < 4 * kRowsPerTable ? 1 : 2)
                            : std::max(work / kRowsPerTable, kUsualTables);
  }

  void begin(std::span<const std::int64_t> starts) override {
    rows_ = starts.back();
    has_one_block_ = starts.size() == 2;
    // Values that pass a table by are merged later than those that follow them into it.
    if (!has_one_block_ && builder_.combiner.is_commutative())
      bypass_threshold_ = resources_.executor.grain(kCachedKeys);
  }

  [[nodiscard]] Value argument(Sweep /*sweep*/, std::size_t /*block*/) const override {
    return Scalar::of(bypass_threshold_);
  }

  [[nodiscard]] Value needed(Value output) const override {
    return has_one_block_ ? output : Value(output.fields()[kEntries]);
  }

  Value finish(Outputs outputs) override {
    if (has_one_block_) return outputs[0];
    const Vector entries = chain_outputs(outputs);
    // If no block has met a key twice, they are likely to be distinct, and building the index shows it.
    if (is_probed_ && entries.length() == rows_) {
      if (auto dictionary = index_if_distinct(resources_.backend, entries, builder_.key)) return *dictionary;
    }
    return merge_tables(resources_.backend, builder_, entries);
  }

 private:
  static constexpr std::int64_t kUsualTables = 16;
  static constexpr std::int64_t kRowsPerTable = 1 << 20;
  static constexpr std::int64_t kCachedKeys = 1 << 13;

  const BuilderType& builder_;
  bool is_probed_;
  Resources resources_;
  bool follows_threads_ = false;
  bool has_one_block_ = true;
  std::int64_t rows_ = 0;
  std::int64_t bypass_threshold_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace

Vector chain_outputs(const Collector::Outputs& outputs) {
  std::vector<Vector> parts;
  parts.reserve(outputs.size());
  for (const Value& output : outputs) parts.push_back(output.vector());
  return chain(parts);
}

std::unique_ptr<Collector> make_collector(const Target& target, const Value& operand,
                                          const Resources& resources, const Destination& destination) {
  const BuilderType& builder = target.builder;
  // clang-format off
  switch (target.strategy) {
    case Strategy::reduce: return std::make_unique<ReduceCollector>(builder);
    case Strategy::store: return std::make_unique<StoreCollector>(builder.merged(), operand.integer(), resources, destination);
    case Strategy::append: return std::make_unique<AppendCollector>(operand.integer());
    case Strategy::scan: return std::make_unique<ScanCollector>(builder, operand.integer(), resources, destination);
    case Strategy::copies: return make_indexed_collector(builder, operand.vector(), resources);
    case Strategy::hash: return std::make_unique<HashCollector>(target, resources);
    case Strategy::partition: break;
  }
  // clang-format on
  return make_partition_collector(builder.value, operand.integer(), resources);
}

}  // namespace spotweld::runtime::cpu
