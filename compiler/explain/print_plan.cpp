#include "compiler/explain/print_plan.h"

#include <array>

#include <fmt/format.h>

#include "compiler/analysis/lanes.h"
#include "compiler/cuda/schedule.h"
#include "ir/core/print.h"
#include "ir/core/traverse.h"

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

constexpr auto kFusedKinds = std::to_array<std::string_view>({"map", "filter", "flatten", "sibling loop"});

// As in "2 maps (squares), 1 filter". The names that the compiler made up say nothing, and are left out.
std::string describe(const std::vector<FusedLoop>& fused) {
  std::vector<std::string> parts;
  for (std::size_t kind = 0; kind < kFusedKinds.size(); ++kind) {
    int count = 0;
    std::vector<std::string_view> names;
    for (const FusedLoop& loop : fused) {
      if (static_cast<std::size_t>(loop.kind) != kind) continue;
      ++count;
      if (loop.name != "v" && loop.name != "t" && loop.name != "results") names.push_back(loop.name);
    }
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}{}", count, kFusedKinds.at(kind), count == 1 ? "" : "s"));
    if (!names.empty()) parts.back() += fmt::format(" ({})", fmt::join(names, ", "));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

class PlanPrinter {
 public:
  PlanPrinter(const Remarks& remarks, Machine machine) : remarks_(remarks), machine_(machine) {}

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
    ++indent_;
    remark_on_machine(step);
    remark_on_bounds(step.code);
    remark_on_inner_loops(step.code, false);
    --indent_;
  }

  void print(const std::string& output, const FieldStep& step) {
    line("{} = field {} of {}", output, step.field, host(step.vector));
  }

  void print(const std::string& output, const PackStep& step) {
    line("{} = {} in one chunk", output, host(step.vector));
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
    line("{} = if {}{}", output, host(step.condition), step.is_speculative ? ", and unless this fails" : "");
    inner_block(*step.on_true);
    line("else");
    inner_block(*step.on_false);
  }

  void print(const std::string& output, const NumberSortStep& step) {
    line("{} = {}{} in {} order, by a radix pass and vqsort", output,
         step.order.gives_positions ? "the positions of " : "", host(step.numbers),
         step.order.is_descending ? "descending" : "ascending");
  }

  void print(const std::string& output, const SortStep& step) {
    if (step.by_numbers) {
      line("{} = sort, if memory allows", output);
      inner_block(*step.by_numbers);
      line("else if {} is short", host(step.length));
    } else {
      line("{} = sort, if {} is short", output, host(step.length));
    }
    inner_block(*step.whole);
    machine_ == Machine::gpu ? line("else by rounds of merges")
                             : line("else in buckets, with {} set by the device", host(step.partition_bits));
    inner_block(*step.in_parallel);
  }

  void print(const std::string& output, const ProductStep& step) {
    line("{} = {}, by BLAS if the strides allow", output, host(step.product));
    line("else");
    inner_block(*step.loops);
  }

  void print(const std::string& output, const RepeatStep& step) {
    line("{} = repeat from {} = {}", output, host(step.state), host(step.initial));
    inner_block(*step.body);
  }

  void print(const std::string& output, const LoopStep& step) {
    line("{} = parallel for {}", output, printer_.print_inputs(step.loop, indent_));
    ++indent_;
    const bool is_on_gpu = remark_on_machine(step);
    for (const Target& target : step.targets) {
      const ir::BuilderKind kind = target.builder.kind;
      const bool is_staged =
          !step.is_replayed() && (kind == ir::BuilderKind::scan || kind == ir::BuilderKind::partition);
      line("{}: {}{}", ir::builder_type(target.builder).to_string(), is_staged ? "stage the values: " : "",
           is_on_gpu ? cuda::describe_on_gpu(target)
                     : kStrategies.at(static_cast<std::size_t>(target.strategy)));
    }
    // The body names its variables first, so that they are numbered as they stand in it.
    const std::string body = printer_.print_body(step.loop, indent_);
    const bool is_in_lanes = remark_on_loop(step.loop, false);
    remark_on_bounds(step.loop.body.body);
    remark_on_inner_loops(step.loop.body.body, is_in_lanes);
    line("{}", body);
    --indent_;
  }

  // Gives whether the step runs on a GPU.
  bool remark_on_machine(const auto& step) {
    if (machine_ == Machine::cpu) return false;
    const auto obstacle = cuda::gpu_obstacle(step);
    if (obstacle) line("device: the CPU, because a GPU cannot run {}", *obstacle);
    return !obstacle;
  }

  // Gives whether the loop's body runs in lanes.
  bool remark_on_loop(const ir::For& loop, bool is_in_lanes) {
    const LoopRemarks remarks = remarks_.of(loop);
    if (!remarks.fused.empty()) line("fused: {}", describe(remarks.fused));
    for (const auto& [input, reason] : remarks.unfused)
      line("not fused: {}, because {}", host(loop.inputs[input]), reason);
    const auto obstacle = is_in_lanes ? std::nullopt : lane_obstacle(loop, machine_);
    if (obstacle) {
      line("lanes: not on this loop, because {}", *obstacle);
    } else {
      line("lanes: {}", is_in_lanes ? "those of the loop around it" : "on this loop");
    }
    return !obstacle;
  }

  void remark_on_inner_loops(const ir::Expr& code, bool is_in_lanes) {
    if (!traits(code).has_loop) return;
    const auto* loop = code.as<ir::For>();
    const auto visit = [&](const ir::Expr& part) { remark_on_inner_loops(part, is_in_lanes); };
    for_each_part(code.data().node, visit, [&](const ir::Lambda& lambda) {
      if (loop == nullptr) return visit(lambda.body);
      line("inner loop with index {}", host(loop->index()));
      ++indent_;
      remark_on_inner_loops(lambda.body, remark_on_loop(*loop, is_in_lanes));
      --indent_;
    });
  }

  void remark_on_bounds(const ir::Expr& code) {
    int checked = 0;
    int proved = 0;
    for_each_node(code, [&](const ir::Expr& node) {
      if (const auto* read = node.as<ir::Lookup>()) ++(read->is_proved ? proved : checked);
    });
    if (checked + proved > 0) line("bounds checks: {} left, {} removed", checked, proved);
  }

  const Remarks& remarks_;
  Machine machine_;
  ir::Printer printer_;
  std::string text_;
  std::vector<StepHeading> headings_;
  int indent_ = 0;
};

}  // namespace

std::string to_text(const Plan& plan, const ir::Exprs& parameters, const Remarks& remarks, Machine machine) {
  return PlanPrinter(remarks, machine).print(plan, parameters);
}

std::vector<StepHeading> step_headings(const Plan& plan, const ir::Exprs& parameters) {
  const Remarks none;
  PlanPrinter printer(none, Machine::cpu);
  printer.print(plan, parameters);
  return printer.take_headings();
}

}  // namespace spotweld::compiler
