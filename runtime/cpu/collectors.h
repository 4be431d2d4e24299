#pragma once

// The host's half of each strategy: the memory that blocks work in, and the ordered merge of what they give.

#include <optional>
#include <vector>

#include "runtime/memory/memory.h"
#include "runtime/pipeline/backend.h"
#include "runtime/pipeline/sink.h"
#include "runtime/system/executor.h"

namespace spotweld::runtime::cpu {

/// What a collector may ask of the loop that it alone serves.
class Sweeper {
 public:
  Sweeper() = default;
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  virtual ~Sweeper() = default;

  /// Runs a sweep as block 0 over so much work, about `share` of the way through the loop, and gives its
  /// output if it can.
  virtual std::optional<ir::Value> sample(compiler::kernel::Sweep sweep, double share, std::int64_t work) = 0;
  /// Runs the settling kernel. Any thread may.
  virtual ir::Value settle(const ir::Value& argument) = 0;
};

struct Resources {
  Backend& backend;
  const Memory& memory;
  Executor& executor;
  Sweeper* loop = nullptr;
};

/// How a loop's rows are cut. A *task* is what one thread runs at a time. It is one or more *blocks*, for
/// each of which the kernel starts its builders anew.
struct Schedule {
  /// Each holds the first row of each, and then the length.
  std::vector<std::int64_t> tasks;
  std::vector<std::int64_t> blocks;

  [[nodiscard]] std::size_t block_at(std::int64_t row) const;
};

struct Block {
  std::size_t task = 0;
  std::size_t number = 0;
  /// If its outputs outgrow the task's budget, the kernel stops early, and starts anew with the other rows.
  Rows rows;
};

/// A sink that also gives the CPU's kernels their arguments. The calls come in the order in which they are
/// declared, with the sink's own last. Their values are those of the table in
/// compiler/kernel/lowering/lower.h. Where a kernel fills its argument, the sink consumes that.
class Collector : public Sink {
 public:
  using Sweep = compiler::kernel::Sweep;

  /// Says that the loop is cut into runs, in which a merge costs no more than a store.
  virtual void expect_runs() {}
  /// Offered to a loop's only builder, which may then choose its `sweep`.
  virtual void choose_sweep(std::int64_t /*work*/, bool /*has_inner_loop*/) {}
  /// The sweep that is to build its value.
  [[nodiscard]] virtual Sweep sweep() const { return Sweep::build; }
  /// The least work that is worth a task, if the usual figure is for the cheapest of rows.
  [[nodiscard]] virtual std::int64_t grain(std::int64_t usual) const { return usual; }
  /// How many tasks a loop with so much work can afford.
  [[nodiscard]] virtual std::int64_t most_tasks(std::int64_t work) const { return work; }
  /// With so many equal blocks, the memory that it gives each is within a task's budget.
  [[nodiscard]] virtual std::int64_t fewest_blocks() const { return 1; }
  /// The bytes of all the buffers that it will lend to blocks, one at a time.
  [[nodiscard]] virtual std::int64_t buffer_bytes() const { return 0; }
  /// Whether its kernel allocates the output, of a size that is not known.
  [[nodiscard]] virtual bool grows() const { return false; }
  /// Whether a block that failed part of the way has left no trace.
  [[nodiscard]] virtual bool can_rerun_blocks() const { return true; }
  /// `schedule` outlives the collector.
  virtual void begin(const Schedule& /*schedule*/) {}
  /// Whether the tasks that `begin` was shown may be cut into smaller ones.
  [[nodiscard]] virtual bool allows_more_tasks() const { return false; }
  /// Any thread may ask for a block's argument.
  [[nodiscard]] virtual ir::Value argument(Sweep /*sweep*/, const Block& /*block*/) const {
    return ir::Value::Fields();
  }
  /// Takes what each block gave in the counting sweep, if the loop has one. If it gives false, the loop is
  /// scheduled and counted again, from `sweep` on.
  [[nodiscard]] virtual bool counted(const std::vector<ir::Value>& /*outputs*/) { return true; }
  /// Consumes the `result` of a row that no kernel has run.
  virtual void adopt(Rows row, ir::Value result) { consume(row, std::move(result)); }

  /// The argument of the diagnosing sweep.
  [[nodiscard]] virtual std::int64_t key_limit() const { return 0; }
};

/// For a loop of so many `rows`. `operand` is the value of the target's operand, if it has one.
std::unique_ptr<Collector> make_collector(const compiler::Target& target, const ir::Value& operand,
                                          std::int64_t rows, const Resources& resources,
                                          const Destination& destination);

/// For vectors in the result that are likely to be as long as an input's rows or as picked ones, and
/// otherwise null.
std::unique_ptr<Collector> make_nested_collector(const compiler::LoopStep& step,
                                                 const compiler::Target& target, const Frame& frame,
                                                 Rows rows, const Resources& resources);
std::unique_ptr<Collector> make_store_collector(const compiler::Target& target, std::int64_t per_row,
                                                std::int64_t rows, const Resources& resources,
                                                const Destination& destination);
std::unique_ptr<Collector> make_indexed_collector(const ir::BuilderType& builder, const ir::Vector& initial,
                                                  const Resources& resources, Spilling spilling);
std::unique_ptr<Collector> make_hash_collector(const compiler::Target& target, std::int64_t rows,
                                               const Resources& resources);
std::unique_ptr<Collector> make_partition_collector(const Type& value, std::int64_t groups,
                                                    const Resources& resources, Spilling spilling);

}  // namespace spotweld::runtime::cpu
