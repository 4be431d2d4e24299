#pragma once

#include "runtime/batch/launch_pad.h"

namespace spotweld::runtime {

/// An aggregate's builders, between batches.
struct PartialState {
  explicit PartialState(std::shared_ptr<const BatchPlans> owner)
      : plans(std::move(owner)), arena(plans->engine().memory()) {}

  std::shared_ptr<const BatchPlans> plans;
  cpu::CompiledKernel::Words words;  ///< Empty until a kernel has begun the builders.
  cpu::Arena arena;
  std::vector<ir::Chunk> copies;  ///< One for each target that has that strategy.
  bool is_spoiled = false;        ///< Whether a kernel has left it half changed.
  std::int32_t group = -1;        ///< Its number among those of the batch that is being added.
};

/// Runs a program as an aggregate: see compiler/batch/aggregate_plan.h. One thread at a time may use it. A
/// failure spoils each state that the call was to change, unless it comes before any is touched.
class Aggregator {
 public:
  /// `pad` must outlive it.
  explicit Aggregator(LaunchPad& pad);

  void add(const BatchData& batch, PartialState& state);
  /// Takes a state for each row of the batch, or null to leave the row out.
  void add(const BatchData& batch, std::span<PartialState* const> states);
  /// As if `into` were given the rows that `from` was.
  void merge(PartialState& into, const PartialState& from);
  /// The result lasts until the pad's next task. It is in `output`, or is a view of the state or the
  /// constants.
  const ir::Chunk& finish(const PartialState& state, cpu::Arena& output);

 private:
  using Sweep = compiler::kernel::Sweep;
  using Selection = std::span<const std::uint32_t>;

  struct Group {
    PartialState* state;
    std::size_t end;  ///< Of its rows in `grouped_rows_`.
  };

  void expect_usable(const PartialState& state) const;
  void group_rows(const BatchData& batch, std::span<PartialState* const> states);
  void capture(const BatchData& batch);
  void add_rows(const BatchData& batch, const std::optional<Selection>& rows, PartialState& state);
  void add_sinks(PartialState* state, std::int64_t first, std::int64_t count);
  void add_contents(const PartialState& state);
  void absorb(PartialState& into, const PartialState* from);

  LaunchPad& pad_;
  const Executable& plan_;
  const std::vector<compiler::Target>& targets_;
  std::vector<std::int64_t> key_limits_;
  Arguments no_contents_;  ///< Zeros, in the layout of a state's contents.
  std::size_t output_words_ = 0;
  PartialState empty_;
  std::size_t captured_words_ = 0;
  std::size_t captured_columns_ = 0;
  std::vector<Group> groups_;
  std::vector<std::uint32_t> grouped_rows_;
};

}  // namespace spotweld::runtime
