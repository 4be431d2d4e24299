#include "runtime/batch/batch_plans.h"

#include <fmt/format.h>

#include "compiler/batch/aggregate_plan.h"
#include "compiler/batch/batch_plan.h"
#include "ir/core/print.h"

namespace spotweld::runtime {

BatchPlans::BatchPlans(const std::shared_ptr<Engine>& engine, const ir::Lambda& program,
                       std::span<const ir::Value> constants, compiler::Encoding encoding)
    : BatchPlans(engine,
                 compiler::stage_constants(program, encoding.decoders.size(), engine->options().passes),
                 constants, encoding) {}

BatchPlans::BatchPlans(const std::shared_ptr<Engine>& engine, const compiler::Staged& staged,
                       std::span<const ir::Value> constants, compiler::Encoding& encoding)
    : engine_(engine), encoding_(std::move(encoding)), rest_(staged.rest) {
  const Type& type = staged.prelude.body.type();
  Backend& cpu = engine->cpu();
  const ir::BoundGraph prelude{staged.prelude, {constants.begin(), constants.end()}};
  constants_ = cpu.join(
      engine->run(engine->prepare(prelude, compiler::only_proofs(engine->options().passes)), constants),
      type);
  arguments_.add(constants_, type);
}

std::shared_ptr<const Executable> BatchPlans::plan(Use use) const {
  const bool is_selected = use == Use::selected_rows;
  const ir::Lambda whole = compiler::over_stored_columns(rest_, encoding_, is_selected);
  const std::size_t columns = encoding_.decoders.size();
  Backend& cpu = engine_->cpu();
  const std::string key = fmt::format("batch {} {} {}\n{}", static_cast<int>(use), columns,
                                      encoding_.tables.size(), to_text(whole));
  return cpu.prepare(key, [&] {
    const auto start = Journal::Clock::now();
    const compiler::PassSelection& passes = engine_->options().passes;
    const ir::Lambda program = use == Use::aggregate ? rest_ : compiler::optimize(whole, passes);
    const auto rows = std::span(program.parameters).last(is_selected ? 1 : columns);
    auto made = std::make_shared<const Executable>(
        program, use == Use::aggregate ? compiler::make_aggregate_plan(rest_, encoding_, passes)
                                       : compiler::make_batch_plan(program, rows));
    Journal& journal = cpu.host().journal;
    journal.dump(journal.program_planned(start) + ".weld", [&] { return to_text(program) + '\n'; });
    return made;
  });
}

std::vector<std::int64_t> BatchPlans::key_limits(const Executable& aggregate) const {
  ir::Environment values;
  const auto constants = std::span(aggregate.program.parameters).subspan(encoding_.decoders.size());
  for (std::size_t i = 0; i < constants.size(); ++i) values.emplace(constants[i], constants_.fields()[i]);
  std::vector<std::int64_t> limits;
  for (const compiler::Target& target :
       std::get<compiler::LoopStep>(aggregate.plan.steps[compiler::kAddRows].action).targets)
    limits.push_back(target.operand ? std::max<std::int64_t>(interpret(*target.operand, values).integer(), 0)
                                    : 0);
  return limits;
}

}  // namespace spotweld::runtime
