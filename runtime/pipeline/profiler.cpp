#include "runtime/pipeline/profiler.h"

#include <algorithm>
#include <utility>

#include "compiler/explain/print_plan.h"
#include "runtime/pipeline/workload.h"

namespace spotweld::runtime {
namespace {

thread_local Profiler* current_profiler = nullptr;

void add_time(const Profiler::Mark& start, const Profiler::Mark& end, double& working, double& compiling) {
  using Seconds = std::chrono::duration<double>;
  const auto compiled = end.compiling - start.compiling;
  working += Seconds(end.time - start.time - compiled).count();
  compiling += Seconds(compiled).count();
}

// The length of its longest vector or dictionary, if it has one.
std::optional<std::int64_t> rows_of(const ir::Value& value, const Type& type) {
  if (type.is_vector()) return value.vector().length();
  if (type.is_dictionary()) return value.fields()[ir::kEntries].vector().length();
  std::optional<std::int64_t> most;
  for (std::size_t i = 0; type.is_structure() && i < type.fields().size(); ++i)
    most = std::max(most, rows_of(value.fields()[i], type.fields()[i]));
  return most;
}

void count_operands(const compiler::LoopStep& loop, ir::Environment& values, StepProfile& figures) {
  ir::ExprSet given(loop.captures.values.begin(), loop.captures.values.end());
  for (const ir::Expr& input : loop.loop.inputs) {
    if (input.as<ir::Range>() == nullptr) given.insert(input);
  }
  for (const ir::Expr& variable : given) figures.bytes_in += bytes_of(interpret(variable, values));
  figures.rows_in += interpret(loop.length, values).integer();
}

void count_operands(const compiler::TaskStep& task, ir::Environment& values, StepProfile& figures) {
  std::optional<std::int64_t> most;
  for (const ir::Expr& variable : task.captures.values) {
    const ir::Value value = interpret(variable, values);
    figures.bytes_in += bytes_of(value);
    most = std::max(most, rows_of(value, variable.type()));
  }
  figures.rows_in += most.value_or(0);
}

// The host's own steps touch no elements.
void count_operands(const auto& /*action*/, ir::Environment& /*values*/, StepProfile& /*figures*/) {}

using Names = std::vector<std::string>;

/// Follows the columns' names through a plan.
class Lineage {
 public:
  Lineage(const compiler::Plan& plan, const ir::Exprs& parameters, const std::vector<Names>& columns) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      origins_.emplace(parameters[i], Origin{columns[i], true});
    follow(plan);
  }

  [[nodiscard]] const Names& columns_of(const compiler::Step& step) const {
    return origins_.at(step.output).names;
  }

 private:
  struct Origin {
    Names names;
    bool is_view = false;  ///< Whether the value is those columns, and not made from them.
  };

  // A step's operands include the results of its inner plans, which are listed after it. Hence two passes.
  void follow(const compiler::Plan& plan) {
    std::vector<const compiler::Step*> steps;
    for_each_step(plan, [&](const compiler::Step& step) { steps.push_back(&step); });
    for (int pass = 0; pass < 2; ++pass) {
      for (const compiler::Step* step : steps) origins_.insert_or_assign(step->output, origin_of(*step));
    }
  }

  [[nodiscard]] Origin origin_of(const compiler::Step& step) const {
    Names read;
    Names inherited;
    for (const ir::Expr& variable : variables_read_by(step)) {
      const auto found = origins_.find(variable);
      if (found == origins_.end() || ir::is_flat(variable.type())) continue;
      Names& names = found->second.is_view ? read : inherited;
      for (const std::string& name : found->second.names) {
        if (std::ranges::find(names, name) == names.end()) names.push_back(name);
      }
    }
    if (const auto* view = std::get_if<compiler::FieldStep>(&step.action);
        view != nullptr && read.size() == view->vector.type().element().fields().size())
      return {{read[view->field]}, true};
    return read.empty() ? Origin{inherited} : Origin{read, *operation_of(step) == '\0'};
  }

  ir::ExprMap<Origin> origins_;
};

}  // namespace

Profiler::Compiling::Compiling(Profiler* profiler) : profiler_(profiler) {
  if (profiler_ == nullptr) return;
  const std::lock_guard lock(profiler_->mutex_);
  if (profiler_->compilers_++ == 0) profiler_->compiling_since_ = Clock::now();
}

Profiler::Compiling::~Compiling() {
  if (profiler_ == nullptr) return;
  const std::lock_guard lock(profiler_->mutex_);
  if (--profiler_->compilers_ == 0) profiler_->compiling_ += Clock::now() - profiler_->compiling_since_;
}

Profiler::Profiler(Profile* report)
    : report_(report), outer_(std::exchange(current_profiler, report == nullptr ? nullptr : this)) {
  if (report_ != nullptr) phase_start_ = mark();
}

Profiler::~Profiler() { current_profiler = outer_; }

Profiler* Profiler::current() { return current_profiler; }

Profiler::Mark Profiler::mark() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  return {now, compilers_ == 0 ? compiling_ : compiling_ + (now - compiling_since_)};
}

void Profiler::end_phase(double Profile::* phase) {
  if (report_ == nullptr) return;
  const Mark end = mark();
  add_time(std::exchange(phase_start_, end), end, profile_.*phase, profile_.compile_seconds);
}

void Profiler::step_ran(const compiler::Step& step, const Mark& start, ir::Environment& values) {
  const Mark end = mark();
  const std::lock_guard lock(mutex_);
  StepProfile& figures = steps_[&step];
  ++figures.runs;
  add_time(start, end, figures.run_seconds, figures.compile_seconds);
  std::visit([&](const auto& action) { count_operands(action, values, figures); }, step.action);
  const ir::Value& output = values.at(step.output);
  figures.rows_out += rows_of(output, step.output.type()).value_or(1);
  figures.bytes_out += bytes_of(output);
}

void Profiler::list_steps(const compiler::Plan& plan, const ir::Exprs& parameters,
                          const std::vector<Names>& columns) {
  if (report_ == nullptr) return;
  const Lineage lineage(plan, parameters, columns);
  const std::lock_guard lock(mutex_);
  for (const compiler::StepHeading& heading : step_headings(plan, parameters)) {
    StepProfile& step = profile_.steps.emplace_back(steps_[heading.step]);
    step.name = heading.name;
    step.action = heading.action;
    step.depth = heading.depth;
    step.operation = operation_of(*heading.step);
    if (!step.operation.empty()) step.columns = lineage.columns_of(*heading.step);
  }
}

void Profiler::finish() {
  if (report_ != nullptr) *report_ = std::move(profile_);
}

}  // namespace spotweld::runtime
