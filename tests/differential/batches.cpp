#include "tests/differential/batches.h"

#include <deque>
#include <numeric>

#include "ir/core/build.h"
#include "ir/data/elements.h"
#include "ir/interpreter/foreign.h"
#include "runtime/batch/aggregator.h"
#include "runtime/batch/batch_runner.h"
#include "tests/differential/chance.h"
#include "tests/differential/host_functions.h"

namespace spotweld::testing {
namespace {

using runtime::BatchData;

class InBatches {
 public:
  InBatches(const Sample& sample, const Setup& setup, std::int64_t rows)
      : type_(sample.program.body.type()),
        engine_(std::make_shared<runtime::Engine>(Options{.threads = 1,
                                                          .passes = setup.passes,
                                                          .vector_bits = setup.vector_bits,
                                                          .functions = host_functions()})),
        output_(engine_->memory(), runtime::cpu::Arena::Freeing::never),
        chance_(setup.seed),
        all_(rows) {
    std::iota(all_.begin(), all_.end(), 0);
    ir::Lambda program = link(sample.program, host_functions());
    ir::Exprs constant_parameters;
    std::vector<ir::Value> constants;
    compiler::Encoding encoding;
    for (std::size_t i = 0; const ir::Expr& parameter : std::exchange(program.parameters, {})) {
      const ir::Value& argument = sample.arguments[i++];
      if (!parameter.type().is_vector() || argument.vector().length() != rows) {
        constant_parameters.push_back(parameter);
        constants.push_back(argument);
        continue;
      }
      program.parameters.push_back(parameter);
      columns_.push_back(engine_->cpu().join(argument, parameter.type()).vector().chunks()[0]);
      const ir::Expr stored = ir::variable("stored", ir::erased(parameter.type().element()));
      encoding.decoders.push_back({{ir::variable("position", ScalarKind::i64), stored}, stored});
    }
    program.parameters.insert(program.parameters.end(), constant_parameters.begin(),
                              constant_parameters.end());
    if (!type_.is_vector()) program.body = make(ir::MakeVector{{program.body}});
    plans_ = std::make_shared<runtime::BatchPlans>(engine_, program, constants, encoding);
    pad_.emplace(plans_);
  }

  ir::Value whole() {
    return value_of(runtime::BatchRunner(*pad_).run({columns_, std::ssize(all_)}, output_));
  }
  ir::Value selected() {
    return value_of(runtime::BatchRunner(*pad_).run({columns_, std::ssize(all_), all_}, output_));
  }

  ir::Value aggregated() {
    runtime::Aggregator aggregator(*pad_);
    std::deque<runtime::PartialState> states;
    states.emplace_back(plans_);
    for (std::size_t first = 0; first < all_.size();) {
      const auto rows = std::span(all_).subspan(
          first, std::min<std::size_t>(chance_.pick<int>({0, 1, 17, 70}), all_.size() - first));
      if (chance_.one_in(2)) states.emplace_back(plans_);
      std::vector<ir::Chunk> slices;
      for (const ir::Chunk& column : columns_) slices.push_back(column.slice(first, std::ssize(rows)));
      aggregator.add(chance_.one_in(2) ? BatchData{slices, std::ssize(rows)}
                                       : BatchData{columns_, std::ssize(all_), rows},
                     states.back());
      first += rows.size();
    }
    for (; states.size() > 1; states.pop_back()) aggregator.merge(states[states.size() - 2], states.back());
    return value_of(aggregator.finish(states[0], output_));
  }

 private:
  [[nodiscard]] ir::Value value_of(const ir::Chunk& result) const {
    const ir::Value copy = copy_to_result(ir::Vector(result), plans_->result_type());
    return type_.is_vector() ? copy : copy.vector().at(0);
  }

  Type type_;
  std::shared_ptr<runtime::Engine> engine_;
  runtime::cpu::Arena output_;
  Chance chance_;
  std::vector<std::uint32_t> all_;
  std::vector<ir::Chunk> columns_;
  std::shared_ptr<const runtime::BatchPlans> plans_;
  std::optional<runtime::LaunchPad> pad_;
};

}  // namespace

Verdict judge_in_batches(const Sample& sample, const Setup& setup) {
  const Oracle oracle(sample);
  Verdict verdict{oracle.expected().error.has_value()};
  std::int64_t rows = -1;
  for (std::size_t i = 0; i < sample.arguments.size(); ++i) {
    if (sample.program.parameters[i].type().is_vector())
      rows = std::max(rows, sample.arguments[i].vector().length());
  }
  if (rows < 0) return verdict;

  std::optional<InBatches> batches;
  for (const auto& [way, run] :
       {std::pair("as one batch", &InBatches::whole), std::pair("on a selection", &InBatches::selected),
        std::pair("as an aggregate", &InBatches::aggregated)}) {
    const auto run_it = [&, run = run] {
      return std::invoke(run, batches ? *batches : batches.emplace(sample, setup, rows));
    };
    verdict.objection = oracle.objection(attempt(run_it, sample.program.body.type()), true);
    if (!verdict.objection) continue;
    verdict.objection->rule += std::string(", ") + way;
    break;
  }
  return verdict;
}

}  // namespace spotweld::testing
