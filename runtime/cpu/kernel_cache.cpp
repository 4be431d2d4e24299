#include "runtime/cpu/kernel_cache.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "compiler/cpu/codegen.h"
#include "compiler/kernel/ir/one_lane.h"

namespace spotweld::runtime::cpu {

using compiler::cpu::Output;
using compiler::kernel::Kernel;
using compiler::kernel::Word;

namespace {

bool calls_host(const Kernel& kernel) {
  using namespace compiler::kernel;
  bool calls = false;
  for_each_statement(kernel.body, [&](const Statement& statement) {
    calls |=
        statement.opcode == Opcode::call && statement.attribute == static_cast<int>(Service::call_function);
  });
  return calls;
}

// LLVM's time and memory grow faster than a kernel does, and if its memory runs out it ends the process.
constexpr std::int64_t kMostStatements = 50'000;

std::string symbol_for(std::string_view operation, const std::string& text) {
  const Digest digest = digest_of({text});
  std::string symbol =
      fmt::format("spotweld_{}_{:02x}", operation, fmt::join(std::span(digest).first(4), ""));
  std::ranges::replace(symbol, '-', '_');
  return symbol;
}

Kernel without_body(const Kernel& kernel) {
  return {.sites = kernel.sites, .state_words = kernel.state_words, .output_words = kernel.output_words};
}

TieredCode::Machine compile_and_keep(const Kernel& kernel, const compiler::cpu::Target& target,
                                     const std::string& symbol, const CodeCache<MachineCode>::Keep& keep) {
  const std::string object = generate(kernel, target, Output::object, symbol);
  auto code = std::make_shared<const MachineCode>(object, symbol);
  keep(object);
  return code;
}

}  // namespace

CompiledKernel::CompiledKernel(Kernel kernel, bool is_diagnosing, std::shared_ptr<const TieredCode> code)
    : kernel_(std::move(kernel)), is_diagnosing_(is_diagnosing), code_(std::move(code)) {}

const Word* CompiledKernel::call(const Arguments& arguments, Words& words, Task& task,
                                 const Outlook& outlook) const {
  words.resize(kernel_.state_words + kernel_.output_words);
  Word* output = words.data() + kernel_.state_words;
  const std::int32_t status =
      code_->call({arguments.words.data(), words.data(), output, &task}, task, outlook);
  if (status == 0) return output;
  task.rethrow();
  const compiler::kernel::Site& site = kernel_.sites.at(status - 1);
  if (!is_diagnosing_) throw Undiagnosed{site.failure};
  raise_diagnosed(site, task);
}

std::int64_t CompiledKernel::bytes() const {
  return code_->bytes() +
         static_cast<std::int64_t>(kernel_.sites.size() * 2 * sizeof(compiler::kernel::Site));
}

void promote_kernels(const Executable& executable, Executor& executor) {
  if (!executable.may_be_promoted || !executable.may_be_promoted.exchange(false)) return;
  std::vector<const TieredCode*> due;
  for (const auto& kernel : executable.kernels.values()) {
    if (const TieredCode& code = static_cast<const CompiledKernel&>(*kernel).code(); code.is_due())
      due.push_back(&code);
  }
  if (due.empty()) return;
  const Profiler::Compiling compiling(Profiler::current());
  std::ranges::sort(due, std::greater(), &TieredCode::bytes);
  tasks_on(executor, executor.threads())(
      due.size(), [&, watch = ir::Watch::current()](std::size_t i) { due[i]->await_machine_code(watch); });
}

KernelCache::KernelCache(const Options& options, const Host& host)
    : target_(compiler::cpu::host_target(options.vector_bits)),
      target_name_(
          fmt::format("{} {} {} {}", target_.cpu, target_.features, target_.register_bits, target_.lanes)),
      has_symbols_(options.symbols),
      tiering_{
          host.journal.dumps() || has_symbols_ ? Tier::optimized : options.tier.value_or(Tier::automatic),
          host.executor.threads() > 1, host.journal},
      kernels_(host.code_folder, host.journal),
      functions_(host.code_folder, host.journal) {}

std::shared_ptr<const LoadedKernel> KernelCache::load(Kernel kernel, compiler::kernel::Sweep sweep,
                                                      std::string_view operation, const ir::Watch* watch) {
  const std::string text = to_text(kernel);
  const std::string symbol = has_symbols_ ? symbol_for(operation, text) : "";
  Kernel outline = without_body(kernel);
  const Journal& journal = tiering_.journal;
  auto code = kernels_.get(
      {.target = target_name_ + symbol,
       .text = text,
       .is_portable = !calls_host(kernel) && tiering_.tier != Tier::quick && tiering_.tier != Tier::baseline,
       .load =
           [&](const std::string& object) {
             return std::make_shared<const TieredCode>(std::make_shared<const MachineCode>(object, symbol),
                                                       tiering_);
           },
       .make =
           [&](const auto& keep, bool has_run) {
             return std::make_shared<const TieredCode>(
                 source_of(journal.dumps() ? kernel : std::move(kernel), symbol, keep, has_run), tiering_);
           },
       .dump =
           [&](const std::string& name) {
             journal.dump(name + ".txt", [&] { return std::string(text); });
             journal.dump(name + ".ll", [&] { return generate(kernel, target_, Output::llvm); });
             journal.dump(name + ".s", [&] { return generate(kernel, target_, Output::assembly); });
           }},
      watch);
  return std::make_shared<const CompiledKernel>(std::move(outline),
                                                sweep == compiler::kernel::Sweep::diagnose, std::move(code));
}

TieredCode::Source KernelCache::source_of(Kernel kernel, const std::string& symbol,
                                          const CodeCache<TieredCode>::Keep& keep, bool has_run) {
  TieredCode::Source source;
  for_each_statement(kernel.body, [&](const auto& /*statement*/) { ++source.statements; });
  const bool stays_quick = tiering_.tier == Tier::quick || source.statements > kMostStatements;
  // A step that has called the host could not begin again.
  if (stays_quick || (tiering_.tier == Tier::automatic && !calls_host(kernel))) {
    source.bytecode = bytecode::translate(kernel, target_, [&](const Kernel& function) {
      return source.linked.emplace_back(compile_now(function))->entry();
    });
  }
  if (stays_quick) return source;
  source.ignores_lane_count = ignores_lane_count(kernel);
  const auto kept = std::make_shared<const Kernel>(std::move(kernel));
  source.compile = [kept, target = target_, symbol, keep] {
    return compile_and_keep(*kept, target, symbol, keep);
  };
  // What an earlier process found worth baseline code now goes on to the code that is stored.
  if (!source.ignores_lane_count || has_run) return source;
  const auto baseline = [kept, target = target_, keep] {
    auto code = std::make_shared<const MachineCode>(generate_baseline(*kept, target), "");
    keep("");
    return code;
  };
  if (tiering_.tier == Tier::baseline) source.compile = baseline;
  if (source.bytecode) source.compile_baseline = baseline;
  return source;
}

TieredCode::Machine KernelCache::compile_now(const Kernel& kernel) {
  const std::string text = to_text(kernel);
  return functions_.get(
      {.target = target_name_,
       .text = text,
       .load = [](const std::string& object) { return std::make_shared<const MachineCode>(object, ""); },
       .make = [&](const auto& keep,
                   bool /*has_run*/) { return compile_and_keep(kernel, target_, "", keep); },
       .dump = [](const std::string& /*name*/) {}});
}

}  // namespace spotweld::runtime::cpu
