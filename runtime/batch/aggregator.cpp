#include "runtime/batch/aggregator.h"

#include <limits>
#include <utility>

#include "compiler/batch/aggregate_plan.h"

namespace spotweld::runtime {
namespace {

using compiler::Strategy;
using ir::Scalar;

// Zeros for a value that a kernel has built, whose columns are packed and whose offsets are wide.
void add_zeros(Arguments& arguments, const Type& type, bool is_element = false) {
  const ir::Form form = ir::form_of(type);
  if (form != ir::Form::structs) {
    const bool has_offsets = form == ir::Form::vectors;
    arguments.words.resize(arguments.words.size() + (!is_element ? 1 : has_offsets ? 3 : 2));
    if (is_element)
      arguments.layout.push_back(has_offsets ? compiler::kernel::kWideOffsets : compiler::kernel::kPacked);
  }
  for (const Type& child : ir::child_types(type))
    add_zeros(arguments, child, is_element || form == ir::Form::vectors);
}

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_value, "aggregate", message);
}

}  // namespace

PartialState::Storage& PartialState::storage() {
  if (made_storage == nullptr)
    made_storage = std::make_unique<Storage>(Storage{cpu::Arena(plans->engine().memory())});
  return *made_storage;
}

Aggregator::Aggregator(LaunchPad& pad)
    : pad_(pad),
      plan_(pad.plan(BatchPlans::Use::aggregate)),
      targets_(std::get<compiler::LoopStep>(plan_.plan.steps[compiler::kAddRows].action).targets),
      key_limits_(pad.plans().key_limits(plan_)),
      empty_({std::shared_ptr<void>(), &pad.plans()}),
      scratch_(empty_.plans) {
  find_empty_totals();
  for (const compiler::Target& target : targets_) {
    if (target.strategy != Strategy::copies) add_zeros(no_contents_, target.output());
  }
  output_words_ = no_contents_.words.size();
  for (const compiler::Target& target : targets_) {
    if (target.strategy == Strategy::copies) add_zeros(no_contents_, target.output());
  }
}

void Aggregator::expect_usable(const PartialState& state) const {
  if (state.plans.get() != &pad_.plans()) refuse("the state belongs to another batch program");
  if (state.is_spoiled)
    refuse("an earlier error has spoiled this state\n  hint: reset it, and add its rows again");
}

void Aggregator::add(const BatchData& batch, PartialState& state) {
  expect_usable(state);
  Word* totals = totals_of(state);
  capture(batch);
  state.is_spoiled = true;
  totals != nullptr ? add_to_totals(batch, totals) : add_rows(batch, batch.selection, state);
  state.is_spoiled = false;
}

void Aggregator::add(const BatchData& batch, std::span<PartialState* const> states) {
  if (!empty_totals_.empty()) return scatter_to_states(batch, states);
  group_rows(batch, states);
  capture(batch);
  for (const Group& group : groups_) group.state->is_spoiled = true;
  for (std::size_t first = 0; const auto& [state, end] : groups_) {
    const bool has_all_rows = !batch.selection && std::cmp_equal(end - first, batch.rows);
    add_rows(
        batch,
        has_all_rows ? std::nullopt : std::optional(Selection(grouped_rows_).subspan(first, end - first)),
        *state);
    first = end;
  }
  for (const Group& group : groups_) group.state->is_spoiled = false;
}

// A counting sort, with each state's number kept in the state.
void Aggregator::group_rows(const BatchData& batch, std::span<PartialState* const> states) {
  const std::size_t count = batch.selection ? batch.selection->size() : states.size();
  const auto for_each_row = [&](const auto& visit) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t row = batch.selection ? (*batch.selection)[i] : static_cast<std::uint32_t>(i);
      if (states[row] != nullptr) visit(row, *states[row]);
    }
  };
  groups_.clear();
  groups_.reserve(count);
  grouped_rows_.resize(count);
  for_each_row([this](std::uint32_t /*row*/, PartialState& state) {
    if (state.group < 0) {
      state.group = static_cast<std::int32_t>(groups_.size());
      groups_.push_back({&state, 0});
    }
    ++groups_[state.group].end;
  });
  for (std::size_t start = 0; Group & group : groups_) start += std::exchange(group.end, start);
  for_each_row([this](std::uint32_t row, const PartialState& state) {
    grouped_rows_[groups_[state.group].end++] = row;
  });
  for (const Group& group : groups_) group.state->group = -1;
  for (const Group& group : groups_) expect_usable(*group.state);
}

void Aggregator::capture(const BatchData& batch) {
  pad_.begin_arguments();
  pad_.add_constants();
  pad_.add_vectors(batch.vectors);
  captured_words_ = pad_.arguments.words.size();
  captured_columns_ = pad_.arguments.layout.size();
}

void Aggregator::add_rows(const BatchData& batch, const std::optional<Selection>& rows, PartialState& state) {
  cpu::run_or_diagnose([&] { launch_rows(batch, rows, &state, 0); }, [&] { diagnose_rows(batch, rows); });
}

// With no state, it runs the diagnosing kernel.
void Aggregator::launch_rows(const BatchData& batch, const std::optional<Selection>& rows,
                             PartialState* state, std::int64_t first) {
  pad_.arguments.words.resize(captured_words_);
  pad_.arguments.layout.resize(captured_columns_);
  add_sinks(state, first, rows ? std::ssize(*rows) : batch.rows);
  add_inputs(batch, rows);
  const compiler::AggregateStep step = rows ? compiler::kAddSelected : compiler::kAddRows;
  PartialState& changed = state != nullptr ? *state : scratch_;
  pad_.call(pad_.kernel(plan_, step, state != nullptr ? Sweep::build : Sweep::diagnose), changed.words,
            changed.storage().arena);
}

void Aggregator::diagnose_rows(const BatchData& batch, const std::optional<Selection>& rows) {
  if (!rows) return launch_rows(batch, rows, nullptr, 0);
  // One by one, so that the error names a row of the batch.
  for (const std::uint32_t& row : *rows) launch_rows(batch, Selection(&row, 1), nullptr, row);
}

void Aggregator::add_inputs(const BatchData& batch, const std::optional<Selection>& rows) {
  const auto& loop = std::get<compiler::LoopStep>(plan_.plan.steps[compiler::kAddRows].action).loop;
  rows ? pad_.add_selection(*rows) : pad_.add_vectors(batch.vectors.last(loop.inputs.size()));
}

// What compiler/kernel/lowering/lower.h has between a loop's captures and its inputs. Null is for a
// diagnosing kernel.
void Aggregator::add_sinks(PartialState* state, std::int64_t first, std::int64_t count) {
  Arguments& arguments = pad_.arguments;
  for (std::size_t i = 0, copy = 0; i < targets_.size(); ++i) {
    const compiler::Target& target = targets_[i];
    if (state == nullptr || target.builder.kind == ir::BuilderKind::partition) {
      arguments.add(Scalar::of(key_limits_[i]));
    } else if (target.strategy == Strategy::hash) {
      arguments.add(Scalar::of(std::numeric_limits<std::int64_t>::max()));
    } else if (target.strategy == Strategy::copies) {
      std::vector<ir::Chunk>& copies = state->storage().copies;
      if (copy == copies.size())
        copies.push_back(pad_.plans().engine().memory().allocate(target.builder.value, key_limits_[i]));
      arguments.add(copies[copy++], 0, key_limits_[i]);
    }
  }
  arguments.add(Scalar::of(first));
  arguments.add(Scalar::of(count));
  const bool resumes = state != nullptr && !state->words.empty();
  arguments.add(Scalar::of(resumes));
  arguments.add(Scalar::of(!resumes));
}

void Aggregator::add_contents(const PartialState& state) {
  Arguments& arguments = pad_.arguments;
  const std::size_t columns = arguments.layout.size();
  const auto output = std::span(state.words).last(output_words_);
  arguments.words.insert(arguments.words.end(), output.begin(), output.end());
  if (state.made_storage != nullptr) pad_.add_vectors(state.made_storage->copies);
  arguments.layout.resize(columns);
  arguments.layout += no_contents_.layout;
}

// With no `from`, it only begins the builders. It fails only for lack of memory, or if it is stopped.
void Aggregator::absorb(PartialState& into, const PartialState* from) {
  pad_.begin_arguments();
  from != nullptr ? add_contents(*from) : pad_.arguments.append(no_contents_);
  add_sinks(&into, 0, from != nullptr ? 1 : 0);
  into.is_spoiled = true;
  pad_.call(pad_.kernel(plan_, compiler::kAbsorb, Sweep::build), into.words, into.storage().arena);
  into.is_spoiled = false;
}

void Aggregator::merge(PartialState& into, const PartialState& from) {
  expect_usable(into);
  expect_usable(from);
  if (&into == &from) refuse("a state cannot be merged into itself");
  if (from.words.empty()) return;
  Word* const totals = totals_of(into);
  if (totals == nullptr) return absorb(into, &from);
  const Word* const others = from.words.data();
  into.is_spoiled = true;
  merge_totals({&totals, 1}, {&others, 1});
  into.is_spoiled = false;
}

const ir::Chunk& Aggregator::finish(const PartialState& state, cpu::Arena& output) {
  expect_usable(state);
  if (state.words.empty() && (empty_.words.empty() || empty_.is_spoiled)) {
    empty_.words.clear();
    if (totals_of(empty_) == nullptr) absorb(empty_, nullptr);
  }
  pad_.begin_arguments();
  pad_.add_constants();
  add_contents(state.words.empty() ? empty_ : state);
  return pad_.run_task(plan_, compiler::kFinish, output);
}

}  // namespace spotweld::runtime
