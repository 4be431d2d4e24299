#pragma once

// Where the outputs of a loop's blocks go, whichever device made them.

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "compiler/plan/plan.h"
#include "runtime/memory/spilling.h"
#include "runtime/pipeline/workload.h"

namespace spotweld::runtime {

/// The host's half of one builder, for one run of a loop. It merges outputs in the order of their rows,
/// whatever the order in which they come, and spills what memory is too short to hold.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// Takes what `rows` gave. Any thread may call it. Each row comes once, and a loop with no rows comes as
  /// one empty range.
  virtual void consume(Rows rows, ir::Value output) = 0;
  virtual ir::Value finish() = 0;
};

/// Combines totals in a tree that depends only on their number.
class ReduceSink : public Sink {
 public:
  explicit ReduceSink(const ir::BuilderType& builder) : builder_(builder) {}

  void consume(Rows rows, ir::Value output) override;
  ir::Value finish() override;

 private:
  const ir::BuilderType& builder_;
  std::mutex mutex_;
  std::map<std::int64_t, ir::Value> totals_;  ///< By their first rows.
};

/// Puts vectors end to end, without a copy. Once memory has been short, they all go to disk.
class AppendSink : public Sink {
 public:
  /// A vector that may never spill does so on its way, since packing it will need its size again. It fails as
  /// soon as it outgrows the limit.
  AppendSink(const Memory& memory, Spilling spilling) : memory_(memory), spilling_(spilling) {}

  void consume(Rows rows, ir::Value output) override;
  ir::Value finish() override;

 private:
  void spill();

  const Memory& memory_;
  Spilling spilling_;
  std::atomic<std::int64_t> bytes_ = 0;
  std::atomic<bool> is_spilling_ = false;
  std::mutex mutex_;                          ///< Guards the two below.
  std::map<std::int64_t, ir::Vector> parts_;  ///< By their first rows.
  std::vector<ir::Vector*> in_memory_;
};

/// For a target whose outputs can be joined with no look at their elements.
std::unique_ptr<Sink> make_sink(const compiler::Target& target, const Memory& memory, Spilling spilling);

}  // namespace spotweld::runtime
