#include "runtime/cpu/tiered_code.h"

#include <ctime>
#include <utility>

namespace spotweld::runtime::cpu {
namespace {

// Measured: LLVM's time for any kernel, and for each statement.
constexpr std::chrono::microseconds kLeastCost(6000);
constexpr std::chrono::microseconds kCostOfStatement(200);
constexpr double kShareOfBaseline = 0.2;
// Vector code takes from a tenth of scalar code's time to all of it.
constexpr double kGainOverBaseline = 0.5;
// A host that calls a kernel again will likely go on doing so. Then so small a share of the cost earns it.
constexpr double kShareIfReused = 0.001;
// A restart loses what other threads have done, so a call gets this long to end by itself. What bytecode has
// done is soon done again.
constexpr double kCostsBeforeRestart = 3;
constexpr double kCostsBeforeRestartOfBytecode = 1;
// Of a statement, with its instruction, and of machine code before it is known.
constexpr std::int64_t kBytesOfStatement = 320;
constexpr std::int64_t kBytesOfCode = 64 << 10;

// Unlike the wall's, this clock makes a busy machine compile no more than an idle one.
Seconds thread_time() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

TieredCode::TieredCode(Machine code, Tiering& tiering) : tiering_(tiering), bytes_(code->bytes()) {
  final_ = std::make_shared<Compilation>(std::move(code));
}

TieredCode::TieredCode(Source source, Tiering& tiering)
    : tiering_(tiering),
      source_(std::move(source)),
      bytes_(kBytesOfCode + source_.statements * kBytesOfStatement),
      born_(tiering.calls_ended) {
  const Seconds cost = kLeastCost + source_.statements * kCostOfStatement;
  if (source_.compile) final_ = std::make_shared<Compilation>(std::move(source_.compile), cost);
  if (source_.compile_baseline)
    baseline_ = std::make_shared<Compilation>(std::move(source_.compile_baseline), kShareOfBaseline * cost);
}

#ifdef __clang__
// This check of Clang's reads the bytes before a function, and generated code has none.
[[clang::no_sanitize("function")]]
#endif
std::int32_t TieredCode::enter(compiler::kernel::Entry entry, const bytecode::Invocation& invocation) {
  return entry(invocation.arguments, invocation.state, invocation.output, invocation.task);
}

bool TieredCode::is_due() const {
  if (is_final()) return false;
  return !source_.bytecode ||
         (born_ != tiering_.calls_ended && spent_ > kShareIfReused * final_->cost().count());
}

Compilation::Caller TieredCode::promoter(ir::Watch* watch) const {
  if (source_.bytecode && !is_promoted_.exchange(true))
    tiering_.journal.add(&Statistics::kernels_promoted, 1);
  return {tiering_.journal, tiering_.has_threads, watch};
}

void TieredCode::await_machine_code(ir::Watch* watch) const {
  if (!is_final()) final_->finish(promoter(watch));
}

auto TieredCode::meter(Compilation& next, double gain, const Outlook& outlook, ir::Watch* watch) const {
  return [this, &next, gain, &outlook, watch, own = Seconds()](Seconds work) mutable {
    own += gain * work;
    const Seconds spent(spent_ += gain * work.count());
    if (own * outlook.calls_ahead > next.cost() || spent > next.cost()) next.start(promoter(watch));
    const double costs = gain < 1 ? kCostsBeforeRestart : kCostsBeforeRestartOfBytecode;
    if (outlook.can_restart && next.entry() != nullptr && own > costs * next.cost())
      throw Restart();  // NOLINT(hicpp-exception-baseclass)
  };
}

std::int32_t TieredCode::call_unready(const bytecode::Invocation& invocation, Task& task,
                                      const Outlook& outlook) const {
  if (!final_) return run(*source_.bytecode, invocation, task.registers(), [](Seconds /*work*/) {});
  if (is_due()) await_machine_code(task.watch());
  if (const compiler::kernel::Entry entry = final_->entry()) return enter(entry, invocation);
  if (has_baseline_code()) return call_baseline(invocation, task, outlook);
  auto tick = meter(baseline_ ? *baseline_ : *final_, 1, outlook, task.watch());
  return run(*source_.bytecode, invocation, task.registers(), std::ref(tick));
}

std::int32_t TieredCode::call_baseline(const bytecode::Invocation& invocation, Task& task,
                                       const Outlook& outlook) const {
  Outlook now = outlook;
  auto tick = meter(*final_, kGainOverBaseline, now, task.watch());
  Seconds last = thread_time();
  auto report = [&] {
    const Seconds time = thread_time();
    tick(time - std::exchange(last, time));
  };
  task.on_poll(std::ref(report));
  const std::int32_t status = enter(baseline_->entry(), invocation);
  task.on_poll(nullptr);
  now.can_restart = false;
  if (status == 0) report();
  return status;
}

}  // namespace spotweld::runtime::cpu
