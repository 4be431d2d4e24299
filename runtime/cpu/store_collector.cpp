// A vector of a known size. Blocks store straight into it, or if it is on disk, into buffers that are then
// written there.

#include <array>
#include <utility>

#include "ir/core/combiner.h"
#include "ir/interpreter/combine.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/cpu/collectors.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

void add_addresses(const Chunk& flat, std::vector<void*>& addresses) {
  if (flat.form == Form::scalars) addresses.push_back(writable<std::byte>(flat.column));
  for (const Chunk& field : flat.children) add_addresses(field, addresses);
}

Chunk columns_for(const Type& element, std::int64_t length, const Memory& memory,
                  const Destination& destination) {
  if (destination.columns.empty() || length > destination.capacity)
    return spillable_columns(memory, element, length, destination.spilling);
  std::size_t column = 0;
  return result_columns(element, length, nullptr, [&](std::int64_t size) {
    void* given = destination.columns[column++];
    return given != nullptr ? Bytes(Bytes(), static_cast<std::byte*>(given)) : memory.allocate(length, size);
  });
}

class StoreCollector : public Collector {
 public:
  StoreCollector(Type element, std::int64_t per_row, std::int64_t rows, const Resources& resources,
                 const Destination& destination)
      : element_(std::move(element)),
        per_row_(per_row),
        resources_(resources),
        spilling_(destination.spilling),
        result_(columns_for(element_, element_count(rows, per_row), resources.memory, destination)),
        is_spilled_(is_spilled(result_)) {}

  // The same whether or not it has spilled, since float totals depend on the blocks.
  [[nodiscard]] std::int64_t fewest_blocks() const override {
    if (spilling_ == Spilling::never) return 1;
    return result_.length * flat_size(element_) / resources_.memory.task_budget() + 1;
  }

  [[nodiscard]] std::int64_t buffer_bytes() const override {
    return is_spilled_ ? result_.length * flat_size(element_) : 0;
  }

  [[nodiscard]] Value argument(Sweep /*sweep*/, const Block& block) const override {
    const std::int64_t count = block.rows.size() * per_row_;
    return Vector(is_spilled_ ? resources_.memory.allocate(element_, count)
                              : result_.slice(block.rows.first * per_row_, count));
  }

  void adopt(Rows row, Value result) override {
    const Value memory = StoreCollector::argument(Sweep::build, {.rows = row});
    std::vector<void*> columns;
    add_addresses(memory.vector().chunks()[0], columns);
    const Expr values = variable("values", Type::vector(element_));
    Backend& backend = resources_.backend;
    const auto copying =
        backend.prepare({{values}, ops::collect(values, appender(element_))}, std::vector<std::string>());
    backend.run(*copying, std::array{result}, {columns, result.vector().length()});
    StoreCollector::consume(row, memory);
  }

  void consume(Rows rows, Value output) override {
    if (is_spilled_)
      copy_elements(output.vector().chunks()[0], 0, result_, rows.first * per_row_, rows.size() * per_row_);
  }

  Value finish() override { return Vector(result_); }

 private:
  Type element_;
  std::int64_t per_row_;
  Resources resources_;
  Spilling spilling_;
  Chunk result_;
  bool is_spilled_;
};

class ScanCollector : public StoreCollector {
 public:
  ScanCollector(const BuilderType& builder, std::int64_t per_row, std::int64_t rows,
                const Resources& resources, const Destination& destination)
      : StoreCollector(builder.total(), per_row, rows, resources, destination),
        builder_(builder),
        carry_(destination.carry) {}

  [[nodiscard]] Value argument(Sweep sweep, const Block& block) const override {
    if (sweep == Sweep::count) return Value::Fields();
    return Value::Fields{carries_[block.number], StoreCollector::argument(sweep, block)};
  }

  bool counted(const std::vector<Value>& totals) override {
    carries_ = {carry_ != nullptr && *carry_ ? **carry_ : identity(builder_)};
    for (const Value& total : totals) carries_.push_back(combine(builder_, carries_.back(), total));
    if (carry_ != nullptr) *carry_ = carries_.back();
    return true;
  }

  void consume(Rows rows, Value output) override { StoreCollector::consume(rows, output.fields()[1]); }

 private:
  const BuilderType& builder_;
  std::optional<Value>* carry_;
  std::vector<Value> carries_;
};

}  // namespace

std::unique_ptr<Collector> make_store_collector(const compiler::Target& target, std::int64_t per_row,
                                                std::int64_t rows, const Resources& resources,
                                                const Destination& destination) {
  if (target.strategy == compiler::Strategy::scan)
    return std::make_unique<ScanCollector>(target.builder, per_row, rows, resources, destination);
  return std::make_unique<StoreCollector>(target.builder.merged(), per_row, rows, resources, destination);
}

}  // namespace spotweld::runtime::cpu
