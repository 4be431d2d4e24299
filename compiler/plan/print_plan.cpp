#include "compiler/plan/print_plan.h"

#include <array>

#include <fmt/format.h>

#include "compiler/analysis/lanes.h"
#include "ir/text/print.h"

namespace spotweld::compiler {
namespace {

constexpr auto kStrategies = std::to_array<std::string_view>({
    "reduce each block, then combine the blocks",
    "store in place, since the size is known",
    "fill a buffer for each block",
    "reduce each block, then replay the loop to scan",
    "merge into private copies, then fold them",
    "fill a table for each block, then merge them, by hash if they are large",
    "count the keys, then replay the loop to place the values",
});

class PlanPrinter {
 public:
  std::string print(const Plan& plan, const ir::Exprs& parameters) {
    for (const ir::Expr& parameter : parameters)
      line("take {}: {}", host(parameter), parameter.type().to_string());
    block(plan);
    return std::move(text_);
  }

  std::vector<StepHeading> take_headings() { return std::move(headings_); }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += std::string(2 * static_cast<std::size_t>(indent_), ' ') +
             fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  std::string host(const ir::Expr& expr) { return printer_.print(expr, indent_ + 1); }

  void block(const Plan& plan) {
    for (const Step& step : plan.steps) {
      const std::size_t start = text_.size();
      const std::size_t number = headings_.size();
      headings_.push_back({&step, indent_, host(step.output), ""});
      std::visit([&](const auto& action) { print(host(step.output), action); }, step.action);
      const std::size_t rest = text_.find(" = ", start) + 3;
      headings_[number].action = text_.substr(rest, text_.find('\n', rest) - rest);
      for (const ir::Expr& variable : step.released) line("release {}", host(variable));
    }
    line("give {}", host(plan.result));
  }

  void inner_block(const Plan& plan) {
    ++indent_;
    block(plan);
    --indent_;
  }

  void print(const std::string& output, const HostStep& step) { line("{} = {}", output, host(step.value)); }
  void print(const std::string& output, const TaskStep& step) {
    line("{} = task {}", output, host(step.code));
  }

  void print(const std::string& output, const ChainStep& step) {
    line("{} = {} followed by {}", output, host(step.first), host(step.second));
  }

  void print(const std::string& output, const SegmentsStep& step) {
    line("{} = segments({}, {})", output, host(step.offsets), host(step.values));
  }

  void print(const std::string& output, const IndexStep& step) {
    line("{} = {}, with a direct table if its keys span a narrow range, else a hash table", output,
         host(step.dictionary));
  }

  void print(const std::string& output, const BranchStep& step) {
    line("{} = if {}", output, host(step.condition));
    inner_block(*step.on_true);
    line("else");
    inner_block(*step.on_false);
  }

  void print(const std::string& output, const SortStep& step) {
    line("{} = sort, if {} is short", output, host(step.length));
    inner_block(*step.whole);
    line("else in buckets of about 1L << {}", host(step.stretch_bits));
    inner_block(*step.in_buckets);
  }

  void print(const std::string& output, const RepeatStep& step) {
    line("{} = repeat from {} = {}", output, host(step.state), host(step.initial));
    inner_block(*step.body);
  }

  void print(const std::string& output, const LoopStep& step) {
    line("{} = parallel for {}", output, printer_.print_inputs(step.loop, indent_));
    ++indent_;
    for (const Target& target : step.targets) {
      const ir::BuilderKind kind = target.builder.kind;
      const bool is_staged =
          !step.is_replayed() && (kind == ir::BuilderKind::scan || kind == ir::BuilderKind::partition);
      line("{}: {}{}", ir::builder_type(target.builder).to_string(), is_staged ? "stage the values: " : "",
           kStrategies.at(static_cast<std::size_t>(target.strategy)));
    }
    if (const auto obstacle = lane_obstacle(step.loop)) {
      line("lanes: not on this loop, because {}", *obstacle);
    } else {
      line("lanes: on this loop");
    }
    line("{}", printer_.print_body(step.loop, indent_));
    --indent_;
  }

  ir::Printer printer_;
  std::string text_;
  std::vector<StepHeading> headings_;
  int indent_ = 0;
};

}  // namespace

std::string to_text(const Plan& plan, const ir::Exprs& parameters) {
  return PlanPrinter().print(plan, parameters);
}

std::vector<StepHeading> step_headings(const Plan& plan, const ir::Exprs& parameters) {
  PlanPrinter printer;
  printer.print(plan, parameters);
  return printer.take_headings();
}

}  // namespace spotweld::compiler
