#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/evaluation/batch_program.h"
#include "bindings/cpp/evaluation/output_buffers.h"
#include "ir/core/failure.h"
#include "ir/interpreter/watch.h"
#include "runtime/batch/batch_runner.h"
#include "runtime/io/arrow/binder.h"
#include "runtime/io/arrow/export.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld {
namespace {

constexpr const char* kOperation = "batch";

void check_selection(std::span<const std::uint32_t> selection, std::int64_t rows) {
  const auto outside = std::ranges::find_if(selection, [&](std::uint32_t row) { return row >= rows; });
  if (outside == selection.end()) return;
  throw Error(ErrorCode::out_of_range, kOperation,
              fmt::format("the selection has row {}, but the batch has {} rows", *outside, rows),
              outside - selection.begin());
}

void expect_totals_for_each(std::size_t totals, std::size_t count, std::string_view things) {
  if (totals != count)
    throw Error(ErrorCode::invalid_value, kOperation,
                fmt::format("there are {} totals for {} {}", totals, count, things));
}

}  // namespace

struct Worker::State {
  explicit State(std::shared_ptr<const BatchProgram::State> shared)
      : program(std::move(shared)), binder(program->reader), pad(program->plans), runner(pad) {}

  /// With `states`, a row that has none is left out.
  runtime::BatchData bind(const Batch& batch, std::span<AggregateState* const> states = {}) {
    const ArrowArray& record = batch.columns;
    if (record.release == nullptr)
      throw Error(ErrorCode::invalid_value, kOperation, "the array has been released");
    arrow::check_shape(record, 1, std::ssize(program->record.children), 0, kOperation);
    if (arrow::has_nulls(record, 0, record.length))
      throw Error(ErrorCode::invalid_value, kOperation, "a whole row is null; only its columns may be");
    if (batch.selection) check_selection(*batch.selection, record.length);

    const std::int64_t count = batch.selection ? std::ssize(*batch.selection) : record.length;
    for (std::size_t i = 0; const arrow::Reading& column : program->reader.columns()) {
      const ArrowArray& array = *record.children[column.position];
      binder.bind(i, array, record.offset, record.length);
      const std::uint8_t* own_nulls = column.children.empty() ? arrow::validity_of(array) : nullptr;
      for (std::int64_t next = binder.is_suspect(i) ? 0 : count; next < count; ++next) {
        const std::int64_t row = batch.selection ? (*batch.selection)[next] : next;
        if (own_nulls != nullptr && arrow::is_set(own_nulls, array.offset + record.offset + row)) continue;
        if (states.empty() || states[row] != nullptr) binder.refuse_nulls(i, array, record.offset + row, row);
      }
      ++i;
    }
    return {binder.vectors(), record.length, batch.selection};
  }

  /// A result that the caller still holds keeps its memory.
  arrow::Export& fresh_output() {
    if (output == nullptr || output->is_in_use())
      output = arrow::Export::make(program->plans->engine().memory(), detail::evaluate_by_default);
    output->arena().release();
    return *output;
  }

  runtime::Aggregator& aggregator() {
    return made_aggregator ? *made_aggregator : made_aggregator.emplace(pad);
  }

  runtime::Aggregator& aggregator_of_totals() {
    if (!aggregator().empty_totals().empty()) return aggregator();
    throw Error(ErrorCode::invalid_value, kOperation,
                "the program keeps more than totals\n  hint: give each group an AggregateState");
  }

  std::shared_ptr<const BatchProgram::State> program;
  Control control;
  arrow::Binder binder;
  runtime::LaunchPad pad;
  runtime::BatchRunner runner;
  std::optional<runtime::Aggregator> made_aggregator;
  std::optional<detail::BufferFiller> filler;
  std::vector<runtime::PartialState*> partial_states;
  arrow::Export::Handle output;
};

void BatchProgram::prepare(BatchUses uses, const Control& control) const {
  const arrow::EmptyArray empty(state_->record);
  const std::uint32_t no_row = 0;
  const Batch batch{empty.array(), uses.has_selection ? std::optional(std::span(&no_row, 0)) : std::nullopt};
  Worker worker(*this);
  worker.set_control(control);
  worker.state_->pad.insist_on_machine_code();
  // Its kernel is ready by the time that a program fails for want of rows.
  const auto rehearse = [](const std::function<void(ArrowArray*)>& call) {
    try {
      ArrowArray result{};
      call(&result);
      if (result.release != nullptr) result.release(&result);
    } catch (const Error& error) {
      if (!ir::is_failure_of_program(error.code())) throw;
    }
  };
  if (!uses.is_aggregate) return rehearse([&](ArrowArray* result) { worker.run(batch, result); });
  AggregateState state(*this);
  rehearse([&](ArrowArray* /*result*/) { worker.add(batch, state); });
  if (uses.has_selection) {
    for (const Batch& rows : {batch, Batch{empty.array()}})
      rehearse([&](ArrowArray* /*result*/) { worker.add(rows, std::span<AggregateState* const>()); });
  }
  rehearse([&](ArrowArray* result) { worker.finish(AggregateState(*this), result); });
}

Worker::Worker(const BatchProgram& program) : state_(std::make_unique<State>(program.state_)) {}
Worker::Worker(Worker&& other) noexcept = default;
Worker& Worker::operator=(Worker&& other) noexcept = default;
Worker::~Worker() = default;

void Worker::set_control(Control control) { state_->control = std::move(control); }

std::int64_t Worker::scratch_bytes() const {
  return state_->pad.scratch_bytes() + (state_->output == nullptr ? 0 : state_->output->arena().bytes());
}

void Worker::run(const Batch& batch, ArrowArray* result) {
  const ir::Watch watch(state_->control);
  const runtime::BatchData data = state_->bind(batch);
  arrow::Export& output = state_->fresh_output();
  output.write(state_->program->writing, state_->runner.run(data, output.arena()), result);
}

std::int64_t Worker::run_into(const Batch& batch, std::span<const OutputBuffer> buffers) {
  const ir::Watch watch(state_->control);
  if (!state_->filler) state_->filler.emplace(state_->program->result);
  const runtime::Destination destination = state_->filler->offer(buffers);
  const runtime::BatchData data = state_->bind(batch);
  return state_->filler->fill(state_->runner.run(data, state_->fresh_output().arena(), destination), buffers);
}

void Worker::add(const Batch& batch, AggregateState& state) {
  const ir::Watch watch(state_->control);
  state_->aggregator().add(state_->bind(batch), *state.state_);
}

void Worker::add(const Batch& batch, std::span<AggregateState* const> states) {
  const ir::Watch watch(state_->control);
  if (std::ssize(states) != batch.columns.length || !std::in_range<std::int32_t>(states.size())) {
    throw Error(ErrorCode::invalid_value, kOperation,
                fmt::format("there are {} states for {} rows; each row needs one, and there may be 2^31 - 1",
                            states.size(), batch.columns.length));
  }
  state_->partial_states.resize(states.size());
  std::ranges::transform(states, state_->partial_states.begin(), [](AggregateState* state) {
    return state == nullptr ? nullptr : state->state_.get();
  });
  state_->aggregator().add(state_->bind(batch, states), state_->partial_states);
}

void Worker::merge(AggregateState& into, const AggregateState& from) {
  const ir::Watch watch(state_->control);
  state_->aggregator().merge(*into.state_, *from.state_);
}

void Worker::finish(const AggregateState& state, ArrowArray* result) {
  const ir::Watch watch(state_->control);
  arrow::Export& output = state_->fresh_output();
  output.write(state_->program->writing, state_->aggregator().finish(*state.state_, output.arena()), result);
}

std::span<const std::uint64_t> Worker::empty_totals() { return state_->aggregator().empty_totals(); }

void Worker::add_to_totals(const Batch& batch, std::uint64_t* totals) {
  const ir::Watch watch(state_->control);
  state_->aggregator_of_totals().add_to_totals(state_->bind(batch), totals);
}

void Worker::add_to_totals(const Batch& batch, std::span<std::uint64_t* const> totals) {
  const ir::Watch watch(state_->control);
  expect_totals_for_each(totals.size(), batch.selection ? batch.selection->size() : batch.columns.length,
                         "rows");
  state_->aggregator_of_totals().add_to_totals(state_->bind(batch), totals);
}

void Worker::merge_totals(std::span<std::uint64_t* const> into, std::span<const std::uint64_t* const> from) {
  const ir::Watch watch(state_->control);
  expect_totals_for_each(into.size(), from.size(), "others");
  state_->aggregator_of_totals().merge_totals(into, from);
}

void Worker::finish_totals(std::span<const std::uint64_t* const> totals, ArrowArray* result) {
  const ir::Watch watch(state_->control);
  arrow::Export& output = state_->fresh_output();
  output.write(state_->program->writing, state_->aggregator_of_totals().finish_totals(totals, output.arena()),
               result);
}

}  // namespace spotweld
