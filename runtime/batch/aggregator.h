#pragma once

#include "runtime/batch/launch_pad.h"

namespace spotweld::runtime {

/// An aggregate's builders, between batches.
struct PartialState {
  /// What builders other than mergers need.
  struct Storage {
    cpu::Arena arena;
    std::vector<ir::Chunk> copies;  ///< One for each target that has that strategy.
  };

  explicit PartialState(std::shared_ptr<const BatchPlans> owner) : plans(std::move(owner)) {}

  /// It is made at its first use.
  Storage& storage();

  std::shared_ptr<const BatchPlans> plans;
  /// The totals, if the plan has those, and otherwise a kernel's words. Empty until the builders are begun.
  cpu::CompiledKernel::Words words;
  std::unique_ptr<Storage> made_storage;
  bool is_spoiled = false;  ///< Whether a kernel has left it half changed.
  std::int32_t group = -1;  ///< Its number among those of the batch that is being added.
};

/// Runs a program as an aggregate: see compiler/batch/aggregate_plan.h. One thread at a time may use it. A
/// failure spoils each state that the call was to change, unless it comes before any is touched.
class Aggregator {
 public:
  using Word = compiler::kernel::Word;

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

  // If every builder is a merger, a state is a few words, which the caller may keep itself.

  /// The totals of no rows. Empty for any other program, which must not call the functions below.
  [[nodiscard]] std::span<const Word> empty_totals() const { return empty_totals_; }
  void add_to_totals(const BatchData& batch, Word* totals);
  /// Takes totals for each row that counts.
  void add_to_totals(const BatchData& batch, std::span<Word* const> totals);
  void merge_totals(std::span<Word* const> into, std::span<const Word* const> from);
  /// The results, end to end.
  const ir::Chunk& finish_totals(std::span<const Word* const> totals, cpu::Arena& output);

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
  void launch_rows(const BatchData& batch, const std::optional<Selection>& rows, PartialState* state,
                   std::int64_t first);
  void diagnose_rows(const BatchData& batch, const std::optional<Selection>& rows);
  void add_inputs(const BatchData& batch, const std::optional<Selection>& rows);
  void add_sinks(PartialState* state, std::int64_t first, std::int64_t count);
  void add_contents(const PartialState& state);
  void absorb(PartialState& into, const PartialState* from);

  // totals.cpp
  void find_empty_totals();
  Word* totals_of(PartialState& state) const;
  void scatter_to_states(const BatchData& batch, std::span<PartialState* const> states);
  void add_memory_sink(std::size_t count);
  void add_columns(std::span<const Word* const> totals);
  void scatter(std::size_t step, std::span<Word* const> totals);

  LaunchPad& pad_;
  const Executable& plan_;
  const std::vector<compiler::Target>& targets_;
  std::vector<std::int64_t> key_limits_;
  Arguments no_contents_;  ///< Zeros, in the layout of a state's contents.
  std::size_t output_words_ = 0;
  std::vector<Word> empty_totals_;
  PartialState empty_;
  PartialState scratch_;  ///< For kernels whose work goes to totals.
  std::size_t captured_words_ = 0;
  std::size_t captured_columns_ = 0;
  std::vector<Group> groups_;
  std::vector<std::uint32_t> grouped_rows_;
  std::vector<Word*> row_totals_;
  std::vector<Word> columns_;
};

}  // namespace spotweld::runtime
