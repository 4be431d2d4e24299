#include <spotweld/batch.h>

#include "bindings/c/handles.h"
#include "bindings/cpp/access.h"

using namespace spotweld;
using c::attempt;
using c::give;
using c::needed;

// NOLINTBEGIN(readability-identifier-naming): the C header names them.
struct spotweld_batch_program {
  BatchProgram program;
};

struct spotweld_worker {
  Worker worker;
  std::shared_ptr<std::atomic<bool>> cancelled;
  // The lists of a call, as C++ takes them.
  std::vector<OutputBuffer> buffers;
  std::vector<AggregateState*> states;
};

struct spotweld_state {
  AggregateState state;
};
// NOLINTEND(readability-identifier-naming)

namespace {

Batch batch_of(const spotweld_batch* batch) {
  Batch given{*needed(needed(batch, "batch")->columns, "the batch's array")};
  if (batch->selection != nullptr || batch->selection_length > 0)
    given.selection = needed(batch->selection, batch->selection_length, "the batch's selection");
  return given;
}

Worker& worker_of(spotweld_worker* worker) { return needed(worker, "worker")->worker; }

}  // namespace

spotweld_status spotweld_batch_program_new(const spotweld_program* program, const ArrowSchema* columns,
                                           const char* const* constant_names, spotweld_node* const* constants,
                                           size_t constant_count, const ArrowSchema* wanted,
                                           const spotweld_control* control,
                                           spotweld_batch_program** batch_program) {
  return give(batch_program, [&] {
    const auto& [context, compiled] = *needed(program, "program");
    const spotweld_control held = c::held(control);
    BatchOptions options{.result = wanted, .control = held.control};
    auto name = needed(constant_names, constant_count, "constant_names").begin();
    for (const AnyLazy& constant : c::values_of(constants, constant_count)) {
      const std::optional<Value> data = detail::held_data(constant);
      options.constants.insert_or_assign(
          needed(*name++, "a constant's name"),
          data ? *data : context.evaluate({.control = held.control}, constant));
    }
    return BatchProgram(compiled, *needed(columns, "columns"), options);
  });
}

void spotweld_batch_program_free(spotweld_batch_program* batch_program) { delete batch_program; }

spotweld_status spotweld_batch_program_schema(const spotweld_batch_program* batch_program,
                                              ArrowSchema* schema) {
  return attempt(
      [&] { needed(batch_program, "batch_program")->program.result_schema(needed(schema, "schema")); });
}

spotweld_status spotweld_program_prepare(const spotweld_batch_program* batch_program, unsigned uses,
                                         const spotweld_control* control) {
  return attempt([&] {
    const spotweld_control held = c::held(control);
    needed(batch_program, "batch_program")
        ->program.prepare({.is_aggregate = (uses & SPOTWELD_AS_AGGREGATE) != 0,
                           .has_selection = (uses & SPOTWELD_WITH_SELECTION) != 0},
                          held.control);
  });
}

spotweld_status spotweld_worker_new(const spotweld_batch_program* batch_program, spotweld_worker** worker) {
  return give(worker, [&] { return Worker(needed(batch_program, "batch_program")->program); });
}

spotweld_status spotweld_worker_set_control(spotweld_worker* worker, const spotweld_control* control) {
  return attempt([&] {
    const spotweld_control held = c::held(control);
    worker_of(worker).set_control(held.control);
    worker->cancelled = held.cancelled;
  });
}

int64_t spotweld_worker_scratch_bytes(const spotweld_worker* worker) {
  return worker == nullptr ? 0 : worker->worker.scratch_bytes();
}

void spotweld_worker_free(spotweld_worker* worker) { delete worker; }

spotweld_status spotweld_worker_run(spotweld_worker* worker, const spotweld_batch* batch,
                                    ArrowArray* result) {
  return attempt([&] { worker_of(worker).run(batch_of(batch), needed(result, "result")); });
}

spotweld_status spotweld_worker_run_into(spotweld_worker* worker, const spotweld_batch* batch,
                                         const spotweld_buffer* buffers, size_t buffer_count,
                                         int64_t* length) {
  return attempt([&] {
    needed(length, "length");
    c::copy_buffers(buffers, buffer_count, needed(worker, "worker")->buffers);
    *length = worker->worker.run_into(batch_of(batch), worker->buffers);
  });
}

spotweld_status spotweld_state_new(const spotweld_batch_program* batch_program, spotweld_state** state) {
  return give(state, [&] { return AggregateState(needed(batch_program, "batch_program")->program); });
}

void spotweld_state_free(spotweld_state* state) { delete state; }

int spotweld_state_is_spoiled(const spotweld_state* state) {
  return state != nullptr && state->state.is_spoiled() ? 1 : 0;
}

spotweld_status spotweld_state_reset(spotweld_state* state) {
  return attempt([&] { needed(state, "state")->state.reset(); });
}

spotweld_status spotweld_worker_add(spotweld_worker* worker, const spotweld_batch* batch,
                                    spotweld_state* state) {
  return attempt([&] { worker_of(worker).add(batch_of(batch), needed(state, "state")->state); });
}

spotweld_status spotweld_worker_add_by_row(spotweld_worker* worker, const spotweld_batch* batch,
                                           spotweld_state* const* states) {
  return attempt([&] {
    const Batch rows = batch_of(batch);
    needed(worker, "worker")->states.clear();
    for (spotweld_state* state : needed(states, std::max<std::int64_t>(rows.columns.length, 0), "states"))
      worker->states.push_back(state == nullptr ? nullptr : &state->state);
    worker->worker.add(rows, worker->states);
  });
}

spotweld_status spotweld_worker_merge(spotweld_worker* worker, spotweld_state* into,
                                      const spotweld_state* from) {
  return attempt([&] { worker_of(worker).merge(needed(into, "into")->state, needed(from, "from")->state); });
}

spotweld_status spotweld_worker_finish(spotweld_worker* worker, const spotweld_state* state,
                                       ArrowArray* result) {
  return attempt([&] { worker_of(worker).finish(needed(state, "state")->state, needed(result, "result")); });
}
