#include "runtime/cpu/collectors.h"

#include <algorithm>
#include <utility>

namespace spotweld::runtime::cpu {
namespace {

using compiler::Strategy;

/// For kernels that need no memory from the host.
class PlainCollector : public Collector {
 public:
  /// For a partitioner's values, `groups` is its number of them. Nothing reads any other's.
  PlainCollector(const compiler::Target& target, std::int64_t groups, const Memory& memory, Spilling spilling)
      : sink_(make_sink(target, memory, spilling)),
        groups_(groups),
        appends_(target.strategy == Strategy::append) {}

  [[nodiscard]] bool grows() const override { return appends_; }
  [[nodiscard]] ir::Value argument(Sweep /*sweep*/, const Block& /*block*/) const override {
    return ir::Scalar::of(groups_);
  }
  [[nodiscard]] std::int64_t key_limit() const override { return groups_; }
  void consume(Rows rows, ir::Value output) override { sink_->consume(rows, std::move(output)); }
  ir::Value finish() override { return sink_->finish(); }

 private:
  std::unique_ptr<Sink> sink_;
  std::int64_t groups_;
  bool appends_;
};

}  // namespace

std::size_t Schedule::block_at(std::int64_t row) const {
  return std::upper_bound(blocks.begin(), blocks.end() - 1, row) - blocks.begin() - 1;
}

std::unique_ptr<Collector> make_collector(const compiler::Target& target, const ir::Value& operand,
                                          std::int64_t rows, const Resources& resources,
                                          const Destination& destination) {
  switch (target.strategy) {
    case Strategy::reduce:
    case Strategy::append:
      return std::make_unique<PlainCollector>(target, operand.integer(), resources.memory,
                                              destination.spilling);
    case Strategy::store:
    case Strategy::scan:
      return make_store_collector(target, operand.integer(), rows, resources, destination);
    case Strategy::copies:
      return make_indexed_collector(target.builder, operand.vector(), resources, destination.spilling);
    case Strategy::hash:
      return make_hash_collector(target, rows, resources);
    case Strategy::partition:
      break;
  }
  return make_partition_collector(target.builder.value, operand.integer(), resources, destination.spilling);
}

}  // namespace spotweld::runtime::cpu
