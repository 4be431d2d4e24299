#include "tests/guest/jobs.h"

#include <cstdio>

#define OR_RETURN(call) \
  if (const spotweld_status status = (call); status != SPOTWELD_OK) return status

namespace spotweld::testing {
namespace {

using HeldNode = Held<spotweld_node, spotweld_node_free>;
using HeldProgram = Held<spotweld_program, spotweld_program_free>;

// It allocates nothing, since allocations may be made to fail.
std::array<char, 512> program_for(const char* parameters, const char* pairs, int salt) {
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(),
                "|%s| let groups = sortby(reducebykey(map(%s, |r| {r.$0 + %dL, r.$1}), +), |g| g.$0); "
                "let totals = scan(map(groups, |g| coalesce(g.$1, 0L)), +); lookup(totals, len(totals) - 1L)",
                parameters, pairs, salt);
  return text;
}

std::int64_t take_number(ArrowArray& result) {
  const std::int64_t number = *static_cast<const std::int64_t*>(result.buffers[1]);
  result.release(&result);
  return number;
}

}  // namespace

Table::Table(std::int64_t rows) : validity_(rows / 8 + 1, 0xFE), letters_(rows, 'a') {
  for (std::int64_t row = 0; row <= rows; ++row) {
    keys_.push_back(row % 100);
    values_.push_back(row);
  }
  buffers_ = {{{},
               {nullptr, keys_.data()},
               {validity_.data(), values_.data()},
               {nullptr, values_.data(), letters_.data()}}};
  const std::array formats = {"+s", "l", "l", "U"};
  const std::array names = {"", "key", "value", "word"};
  const std::array counts = {1, 2, 2, 3};
  for (std::size_t i = 0; i < schemas_.size(); ++i) {
    schemas_[i] = {
        .format = formats[i], .name = names[i], .release = [](ArrowSchema* own) { own->release = nullptr; }};
    arrays_[i] = {.length = rows,
                  .null_count = -1,
                  .n_buffers = counts[i],
                  .buffers = buffers_[i].data(),
                  .release = [](ArrowArray* own) { own->release = nullptr; }};
    if (i == 0) continue;
    child_schemas_[i - 1] = &schemas_[i];
    child_arrays_[i - 1] = &arrays_[i];
  }
  schemas_[0].n_children = arrays_[0].n_children = std::ssize(child_arrays_);
  schemas_[0].children = child_schemas_.data();
  arrays_[0].children = child_arrays_.data();
}

std::int64_t Table::total() const {
  std::int64_t sum = 0;
  for (std::int64_t row = 0; row < array()->length; ++row) sum += row % 8 == 0 ? 0 : row;
  return sum;
}

spotweld_status bind(const spotweld_context* context, const char* text, const Table& table,
                     HeldBatchProgram& bound) {
  HeldProgram program;
  OR_RETURN(spotweld_compile_text(context, text, &program.handle));
  return spotweld_batch_program_new(program.handle, table.schema(), nullptr, nullptr, 0, nullptr, nullptr,
                                    &bound.handle);
}

spotweld_status run_whole(const spotweld_context* context, const Table& table, int salt,
                          std::int64_t& total) {
  HeldProgram program;
  HeldNode rows;
  HeldNode result;
  ArrowArray array = *table.array();
  OR_RETURN(spotweld_from_arrow(table.schema(), &array, "{key: i64, value: i64?}", &rows.handle));
  OR_RETURN(spotweld_compile_text(context, program_for("rows: vec[{i64, i64?}]", "rows", salt).data(),
                                  &program.handle));
  OR_RETURN(spotweld_run(program.handle, &rows.handle, 1, nullptr, &result.handle));
  OR_RETURN(spotweld_to_arrow(result.handle, nullptr, nullptr, &array));
  total = take_number(array);
  return SPOTWELD_OK;
}

spotweld_status run_batches(const spotweld_context* context, const Table& table, int salt,
                            std::int64_t& total) {
  HeldBatchProgram bound;
  HeldWorker worker;
  std::array<HeldState, 2> states;
  const spotweld_batch batch{table.array()};
  OR_RETURN(bind(context, program_for("key: vec[i64], value: vec[i64?]", "zip(key, value)", salt).data(),
                 table, bound));
  OR_RETURN(spotweld_worker_new(bound.handle, &worker.handle));
  for (HeldState& state : states) {
    OR_RETURN(spotweld_state_new(bound.handle, &state.handle));
    OR_RETURN(spotweld_worker_add(worker.handle, &batch, state.handle));
  }
  OR_RETURN(spotweld_worker_merge(worker.handle, states[0].handle, states[1].handle));
  ArrowArray result;
  OR_RETURN(spotweld_worker_finish(worker.handle, states[0].handle, &result));
  const std::int64_t twice = take_number(result);
  OR_RETURN(spotweld_worker_run(worker.handle, &batch, &result));
  total = twice - take_number(result);
  return SPOTWELD_OK;
}

}  // namespace spotweld::testing
