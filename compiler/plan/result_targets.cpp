#include "compiler/plan/result_targets.h"

#include <utility>
#include <vector>

namespace spotweld::compiler {
namespace {

using namespace ir;

class ResultTracer {
 public:
  explicit ResultTracer(const Plan& plan) {
    for_each_step(plan, [&](const Step& step) { actions_.emplace(step.output, &step.action); });
    pending_.emplace_back(plan.result, Path());
  }

  std::set<const Target*> targets() && {
    while (!pending_.empty()) {
      auto [expr, path] = std::move(pending_.back());
      pending_.pop_back();
      if (!is_flat(expr.type()) && seen_.emplace(&expr.data(), path).second) trace(expr, std::move(path));
    }
    return std::move(targets_);
  }

 private:
  /// The fields that lead to the part of a value that is in the result, the outermost last.
  using Path = std::vector<std::size_t>;

  void add(const Exprs& values, const Path& path = {}) {
    for (const Expr& value : values) pending_.emplace_back(value, path);
  }

  void trace(const Expr& expr, Path path) {
    if (const auto action = actions_.find(expr); action != actions_.end())
      return trace(*action->second, path);
    if (const auto* check = expr.as<Check>()) return add({check->value}, path);
    if (const auto* zip = expr.as<Zip>()) return add(zip->vectors);
    if (const auto* field = expr.as<GetField>()) {
      path.push_back(field->index);
      return add({field->structure}, path);
    }
    const auto* written = expr.as<MakeStruct>();
    if (written == nullptr) return;
    if (path.empty()) return add(written->values);
    add({written->values[path.back()]}, {path.begin(), path.end() - 1});
  }

  void trace(const Step::Action& action, const Path& path) {
    if (const auto* host = std::get_if<HostStep>(&action)) add({host->value}, path);
    if (const auto* segments = std::get_if<SegmentsStep>(&action)) add({segments->offsets, segments->values});
    if (const auto* sort = std::get_if<SortStep>(&action)) {
      add({sort->in_parallel->result});
      if (sort->by_numbers) add({sort->by_numbers->result});
    }
    if (const auto* branch = std::get_if<BranchStep>(&action))
      add({branch->on_true->result, branch->on_false->result}, path);
    const auto* loop = std::get_if<LoopStep>(&action);
    for (std::size_t i = 0; loop != nullptr && i < loop->targets.size(); ++i) {
      if (path.empty() || path.back() == i) targets_.insert(&loop->targets[i]);
    }
  }

  ExprMap<const Step::Action*> actions_;
  std::vector<std::pair<Expr, Path>> pending_;
  std::set<std::pair<const void*, Path>> seen_;
  std::set<const Target*> targets_;
};

}  // namespace

std::set<const Target*> result_targets(const Plan& plan) { return ResultTracer(plan).targets(); }

}  // namespace spotweld::compiler
