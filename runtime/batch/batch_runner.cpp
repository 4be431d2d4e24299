#include "runtime/batch/batch_runner.h"

#include <bit>

namespace spotweld::runtime {

BatchRunner::BatchRunner(LaunchPad& pad) : pad_(pad) {
  const Type& element = pad.plans().result_type().element();
  if (!ir::is_flat(element)) return;
  for (const Type& leaf : ir::leaves(element)) sizes_.push_back(size_of(leaf.scalar()));
}

const ir::Chunk& BatchRunner::run(const BatchData& batch, cpu::Arena& output,
                                  const Destination& destination) {
  const Executable& plan =
      pad_.plan(batch.selection ? BatchPlans::Use::selected_rows : BatchPlans::Use::all_rows);
  pad_.begin_arguments();
  pad_.add_constants();
  pad_.add_vectors(batch.vectors);
  if (batch.selection) pad_.add_selection(*batch.selection);

  const std::int64_t rows = batch.selection ? std::ssize(*batch.selection) : batch.rows;
  const bool fits = !destination.columns.empty() && rows <= destination.capacity;
  std::vector<compiler::kernel::Word>& words = pad_.arguments.words;
  for (const auto& store : std::get<compiler::TaskStep>(plan.plan.steps[0].action).stores) {
    words.push_back(rows);
    for (std::size_t column = store.first_column; column < store.end_column; ++column) {
      void* given = fits ? destination.columns[column] : nullptr;
      words.push_back(
          std::bit_cast<std::uintptr_t>(given != nullptr ? given : output.allocate(rows, sizes_[column])));
      words.push_back(sizes_[column]);
    }
  }
  return pad_.run_task(plan, 0, output);
}

}  // namespace spotweld::runtime
