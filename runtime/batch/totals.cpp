// The part of the `Aggregator` for programs whose builders are all mergers.

#include <bit>

#include "compiler/batch/aggregate_plan.h"
#include "ir/interpreter/combine.h"
#include "runtime/batch/aggregator.h"

namespace spotweld::runtime {
namespace {

using compiler::kernel::Word;

// More words than any process has addresses for.
constexpr Word kWordsOfMemory = Word{1} << 54U;

void add_packed_column(Arguments& arguments, std::uintptr_t address) {
  arguments.words.insert(arguments.words.end(), {address, sizeof(Word)});
  arguments.layout.push_back(compiler::kernel::kPacked);
}

}  // namespace

void Aggregator::find_empty_totals() {
  if (plan_.plan.steps.size() <= compiler::kScatterRows) return;
  const auto& step = std::get<compiler::LoopStep>(plan_.plan.steps[compiler::kAbsorb].action);
  for (const ir::Scalar& word : flatten(identity(step.targets[0].builder)))
    empty_totals_.push_back(word.bits);
}

// Null if the plan has none.
Word* Aggregator::totals_of(PartialState& state) const {
  if (empty_totals_.empty()) return nullptr;
  if (state.words.empty()) state.words = empty_totals_;
  return state.words.data();
}

void Aggregator::scatter_to_states(const BatchData& batch, std::span<PartialState* const> states) {
  const std::size_t count = batch.selection ? batch.selection->size() : states.size();
  grouped_rows_.clear();
  row_totals_.clear();
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t row = batch.selection ? (*batch.selection)[i] : static_cast<std::uint32_t>(i);
    if (states[row] == nullptr) continue;
    expect_usable(*states[row]);
    grouped_rows_.push_back(row);
    row_totals_.push_back(totals_of(*states[row]));
  }
  BatchData counted = batch;
  if (batch.selection || grouped_rows_.size() < count) counted.selection = grouped_rows_;
  try {
    add_to_totals(counted, row_totals_);
  } catch (...) {
    for (const std::uint32_t row : grouped_rows_) states[row]->is_spoiled = true;
    throw;
  }
}

// The batch is reduced by itself, in lanes, and its totals are then merged.
void Aggregator::add_to_totals(const BatchData& batch, Word* totals) {
  capture(batch);
  scratch_.words.clear();
  scratch_.storage().arena.release();
  add_rows(batch, batch.selection, scratch_);
  const Word* const own = std::span(scratch_.words).last(output_words_).data();
  merge_totals({&totals, 1}, {&own, 1});
}

void Aggregator::add_to_totals(const BatchData& batch, std::span<Word* const> totals) {
  capture(batch);
  add_memory_sink(totals.size());
  add_inputs(batch, batch.selection);
  cpu::run_or_diagnose(
      [&] { scatter(batch.selection ? compiler::kScatterSelected : compiler::kScatterRows, totals); },
      [&] { diagnose_rows(batch, batch.selection); });
}

void Aggregator::merge_totals(std::span<Word* const> into, std::span<const Word* const> from) {
  pad_.begin_arguments();
  add_memory_sink(into.size());
  add_columns(from);
  scatter(compiler::kAbsorb, into);
}

const ir::Chunk& Aggregator::finish_totals(std::span<const Word* const> totals, cpu::Arena& output) {
  pad_.begin_arguments();
  pad_.add_constants();
  add_columns(totals);
  return pad_.run_task(plan_, compiler::kFinishEach, output);
}

// As `add_sinks`. The call is not its task's first, so the kernel does not clear what it is given.
void Aggregator::add_memory_sink(std::size_t count) {
  Arguments& arguments = pad_.arguments;
  arguments.words.push_back(kWordsOfMemory);
  for (std::size_t i = 0; i < empty_totals_.size(); ++i) add_packed_column(arguments, i * sizeof(Word));
  arguments.words.insert(arguments.words.end(), {0, count, 0, 0});
}

// A copy of the totals, as a vector.
void Aggregator::add_columns(std::span<const Word* const> totals) {
  const std::size_t count = totals.size();
  columns_.resize(count * empty_totals_.size());
  pad_.arguments.words.push_back(count);
  for (std::size_t word = 0; word < empty_totals_.size(); ++word) {
    Word* column = columns_.data() + word * count;
    for (std::size_t i = 0; i < count; ++i) column[i] = totals[i][word];
    add_packed_column(pad_.arguments, std::bit_cast<std::uintptr_t>(column));
  }
}

// Adds the last input, and runs the loop.
void Aggregator::scatter(std::size_t step, std::span<Word* const> totals) {
  pad_.arguments.words.push_back(totals.size());
  add_packed_column(pad_.arguments, std::bit_cast<std::uintptr_t>(totals.data()));
  cpu::Arena& arena = scratch_.storage().arena;
  arena.release();
  pad_.call(pad_.kernel(plan_, step, Sweep::build), scratch_.words, arena);
}

}  // namespace spotweld::runtime
