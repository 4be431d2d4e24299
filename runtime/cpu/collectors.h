#pragma once

// The host's half of each strategy: the memory that blocks work in, and the ordered merge of what they give.

#include <span>

#include "runtime/memory/memory.h"
#include "runtime/pipeline/backend.h"
#include "runtime/system/executor.h"

namespace spotweld::runtime::cpu {

/// What a collector may ask of the loop that it alone serves.
class Sweeper {
 public:
  Sweeper() = default;
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  virtual ~Sweeper() = default;

  /// Runs the counting sweep as block 0 over a few rows, about `share` of the way through the loop. Gives
  /// false if it cannot.
  virtual bool count_sample(double share) = 0;
  /// Runs the settling kernel. Any thread may.
  virtual ir::Value settle(const ir::Value& argument) = 0;
};

struct Resources {
  Backend& backend;
  const Memory& memory;
  Executor& executor;
  Sweeper* loop = nullptr;
};

/// Serves one builder for one run of a loop. The calls come in the order in which they are declared. Their
/// values are those of the table in compiler/kernel/lowering/lower.h.
class Collector {
 public:
  using Sweep = compiler::kernel::Sweep;
  using Outputs = std::vector<ir::Value>;  ///< One for each block.

  Collector() = default;
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  /// Offered to a loop's only builder. Gives the sweep that is to build its value.
  virtual Sweep choose_sweep(std::int64_t /*work*/, bool /*has_inner_loop*/) { return Sweep::build; }
  /// How many blocks a loop with so much work can afford.
  [[nodiscard]] virtual std::int64_t most_blocks(std::int64_t work) const { return work; }
  /// `starts` holds the first row of each block, and then the length. It outlives the collector.
  virtual void begin(std::span<const std::int64_t> /*starts*/) {}
  /// Any thread may ask for a block's argument.
  [[nodiscard]] virtual ir::Value argument(Sweep /*sweep*/, std::size_t /*block*/) const {
    return ir::Value::Fields();
  }
  /// Takes what the counting sweep gave, if the loop has one.
  virtual void counted(const Outputs& /*outputs*/) {}
  /// Takes the `result` of a block that no kernel has run, and gives what stands for its output.
  virtual ir::Value adopt(std::size_t /*block*/, ir::Value result) { return result; }
  /// What `finish` needs of a block's output. The rest is freed as soon as the block ends.
  [[nodiscard]] virtual ir::Value needed(ir::Value output) const { return output; }
  virtual ir::Value finish(Outputs outputs) = 0;

  /// The argument of the diagnosing sweep.
  [[nodiscard]] virtual std::int64_t key_limit() const { return 0; }
};

/// The blocks' vectors, end to end.
ir::Vector chain_outputs(const Collector::Outputs& outputs);

/// `operand` is the value of the target's operand, if it has one. A result whose size is known is built in
/// `destination`, if it fits.
std::unique_ptr<Collector> make_collector(const compiler::Target& target, const ir::Value& operand,
                                          const Resources& resources, const Destination& destination);

std::unique_ptr<Collector> make_indexed_collector(const ir::BuilderType& builder, const ir::Vector& initial,
                                                  const Resources& resources);
std::unique_ptr<Collector> make_partition_collector(const Type& value, std::int64_t groups,
                                                    const Resources& resources);

}  // namespace spotweld::runtime::cpu
