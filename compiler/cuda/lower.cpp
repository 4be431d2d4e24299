#include "compiler/cuda/lower.h"

#include "compiler/analysis/merges.h"
#include "compiler/cuda/sinks.h"
#include "compiler/kernel/lowering/step_inputs.h"

namespace spotweld::compiler::cuda {
namespace {

using namespace kernel;
using ir::BinaryOp;
using LoopInputs = std::vector<ExpressionLowering::LoopInput>;

// Rises with `row` by the number of elements, at any depth, in each row.
Operand elements_to(Code& code, const Storage& storage, Operand row) {
  if (storage.form == ir::Form::vectors) {
    const Operand offset =
        code.cast(ScalarKind::i64, code.load(storage.kind, storage.address, row, storage.stride));
    return code.add(offset, elements_to(code, storage.children[0], offset));
  }
  Operand total = integer(0);
  for (const Storage& field : storage.children) total = code.add(total, elements_to(code, field, row));
  return total;
}

// A row counts one, and one more for each element in it, as in `runtime::Workload`.
Rows balanced_rows(Code& code, const LoopInputs& sources, Operand count, Operand task, Operand share) {
  const auto work_to = [&](Operand row) {
    Operand work = row;
    for (const auto& source : sources) {
      if (source.storage) work = code.add(work, elements_to(code, *source.storage, row));
    }
    return work;
  };
  const auto first_row_from = [&](Operand work) {
    const Local low = code.declare(integer(0));
    const Local high = code.declare(count);
    code.repeat([&] {
      const Operand middle =
          code.binary(BinaryOp::shift_right, code.add(code.read(low), code.read(high)), integer(1));
      code.branch(
          code.less(work_to(middle), work), [&] { code.assign(low, code.add(middle, integer(1))); },
          [&] { code.assign(high, middle); });
      return code.less(code.read(low), code.read(high));
    });
    return code.read(high);
  };
  const Operand start = code.add(work_to(integer(0)), code.multiply(task, share));
  const Operand first = first_row_from(start);
  return {first, code.subtract(first_row_from(code.add(start, share)), first)};
}

}  // namespace

Kernel lower_task(const TaskStep& step, Sweep sweep, const Layout& layout) {
  Code code(sweep == Sweep::diagnose, Machine::gpu);
  ExpressionLowering lowering(code, true);
  ArgumentReader arguments(code, layout);
  bind_captures(lowering, arguments, step.captures);
  const std::size_t output_words = write_output(code, lowering.lower(step.code));
  Kernel kernel = std::move(code).finish();
  kernel.output_words = output_words;
  return kernel;
}

Kernel lower_loop(const LoopStep& step, const Schedule& schedule, Sweep sweep, const Layout& layout) {
  Code code(sweep == Sweep::diagnose, Machine::gpu);
  ExpressionLowering lowering(code, runs_checks(step, sweep));
  ArgumentReader arguments(code, layout);
  const Team team(code);
  bind_captures(lowering, arguments, step.captures);
  const Operand first = arguments.read(ScalarKind::i64).operand;
  const Operand count = arguments.read(ScalarKind::i64).operand;
  const Operand share = arguments.read(ScalarKind::i64).operand;
  const Operand task = code.add(arguments.read(ScalarKind::i64).operand, team.task());
  LoopInputs sources = read_loop_inputs(lowering, arguments, step.loop);
  const Rows rows = schedule.is_balanced ? balanced_rows(code, sources, count, task, share)
                                         : part_of(code, count, task, share);
  for (auto& source : sources) {
    if (source.storage) source.storage = advance(code, *source.storage, rows.first);
  }

  arguments.go_on_to_state();
  std::vector<Item> given;
  for (const Route& route : schedule.routes) given.push_back(arguments.read(route.argument()));
  const Station station{code, team, rows.first,
                        [&] { return code.subtract(lowering.lower(step.loop.index()).operand, first); }};
  const std::vector<Merges> merges = count_merges(step.loop);
  std::vector<Outlet> outlets;
  const Item builder = shaped(step.loop.builder.type(), [&](const Type&) {
    const std::size_t i = outlets.size();
    outlets.push_back(
        open_outlet(station, step.targets[i], schedule.routes[i], sweep, given[i], merges[i].is_once()));
    return Item::builder(outlets.back().sink);
  });
  lowering.run_loop(step.loop, sources, {code.add(first, rows.first), rows.count, true, step.has_positions},
                    builder);
  for (const Outlet& outlet : outlets) outlet.finish();
  return std::move(code).finish();
}

std::vector<ir::BuilderType> totals_of(const Schedule& schedule, Sweep sweep) {
  std::vector<ir::BuilderType> totals;
  for (const Route& route : schedule.routes) {
    if (route.total && makes_total(route, sweep)) totals.push_back(*route.total);
  }
  return totals;
}

Kernel lower_totals(const Schedule& schedule, Sweep sweep) {
  Code code(false, Machine::gpu);
  ArgumentReader arguments(code, {});
  arguments.go_on_to_state();
  Item grand_totals;
  for (const ir::BuilderType& total : totals_of(schedule, sweep)) {
    const Item given = arguments.read(Type::vector(total.value));
    const Storage& places = given.storage;
    const Operand blocks = code.subtract(given.length(), integer(1));
    const Storage totals = advance(code, places, integer(1));
    const Operands blank = identities(code, total);
    const bool scans = sweep == Sweep::count;
    if (scans) store_element(code, places, integer(0), blank);
    const SinkPointer sink =
        scans ? scan_sink(code, total, Buffer(code, total.value, Item::vector(blocks, totals)), blank)
              : make_sink(code, total, {});
    code.lane_for(
        blocks, [&](Operand i) { sink->merge(code, load_element(code, totals, i)); }, 1,
        [&] { sink->enter_lanes(code, std::nullopt); }, [&] { sink->leave_lanes(code); });
    grand_totals.fields.push_back(scans ? load_element(code, places, blocks) : sink->result(code));
  }
  const std::size_t output_words = write_output(code, grand_totals);
  Kernel kernel = std::move(code).finish();
  kernel.output_words = output_words;
  return kernel;
}

}  // namespace spotweld::compiler::cuda
