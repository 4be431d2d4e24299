#include "runtime/cpu/tiered_code.h"

#include <mutex>
#include <thread>

#include "runtime/system/await.h"

namespace spotweld::runtime::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// Measured: LLVM's time for any kernel, and for each statement.
constexpr std::chrono::microseconds kLeastCost(6000);
constexpr std::chrono::microseconds kCostOfStatement(200);
// A longer compile gets a thread of its own, so that its caller can go on, or stop.
constexpr std::chrono::milliseconds kLongestStall(50);
// A host that calls a kernel again will likely go on doing so. Then so small a share of the cost earns it.
constexpr double kShareIfReused = 0.001;
// A restart loses what other threads have done, so a call gets this long to end by itself.
constexpr int kCostsBeforeRestart = 3;
// Of a statement, with its instruction, and of machine code before it is known.
constexpr std::int64_t kBytesOfStatement = 320;
constexpr std::int64_t kBytesOfCode = 64 << 10;

}  // namespace

TieredCode::TieredCode(Machine code, Tiering& tiering)
    : tiering_(tiering), bytes_(code->bytes()), born_(0), entry_(code->entry()), machine_(std::move(code)) {}

TieredCode::TieredCode(Source source, Tiering& tiering)
    : tiering_(tiering),
      source_(std::move(source)),
      cost_(kLeastCost + source_.statements * kCostOfStatement),
      bytes_(kBytesOfCode + source_.statements * kBytesOfStatement),
      born_(tiering.calls_ended) {}

#ifdef __clang__
// This check of Clang's reads the bytes before a function, and generated code has none.
[[clang::no_sanitize("function")]]
#endif
std::int32_t TieredCode::enter(compiler::kernel::Entry entry, const bytecode::Invocation& invocation) {
  return entry(invocation.arguments, invocation.state, invocation.output, invocation.task);
}

bool TieredCode::is_due() const {
  if (is_final()) return false;
  return !source_.bytecode || (born_ != tiering_.calls_ended && spent_ > kShareIfReused * cost_.count());
}

std::int32_t TieredCode::call_unready(const bytecode::Invocation& invocation, Task& task,
                                      const Outlook& outlook) const {
  if (is_due()) await_machine_code(task.watch());
  if (const compiler::kernel::Entry entry = entry_) return enter(entry, invocation);
  Seconds own{};
  const auto tick = [&](Seconds work) {
    own += work;
    const Seconds spent(spent_ += work.count());
    if (own * outlook.calls_ahead > cost_ || spent > cost_) promote(task.watch());
    if (outlook.can_restart && entry_ != nullptr && own > kCostsBeforeRestart * cost_)
      throw Restart();  // NOLINT(hicpp-exception-baseclass)
  };
  return run(*source_.bytecode, invocation, task.registers(), std::ref(tick));
}

void TieredCode::await_machine_code(ir::Watch* watch) const {
  const auto is_over = [&] {
    // A second try, on this thread, gives its caller the error.
    if (has_failed_.exchange(false)) compile();
    promote(watch);
    return is_final();
  };
  await(is_over, [&] { poll(watch); });
}

void TieredCode::promote(ir::Watch* watch) const {
  const std::uint32_t own = fork_count() + 1;
  if (is_final() || claim_.exchange(own) == own) return;
  if (source_.bytecode) tiering_.journal.add(&Statistics::kernels_promoted, 1);
  const Clock::time_point start = Clock::now();
  if (cost_ > kLongestStall && (tiering_.has_threads || watch != nullptr) && compiles_aside()) {
    if (tiering_.has_threads) return;
    await([&] { return entry_ != nullptr || has_failed_; }, [&] { poll(watch); });
  } else {
    compile();
  }
  tiering_.journal.add_compile_time(start);
}

bool TieredCode::compiles_aside() const {
  try {
    std::thread([self = shared_from_this()] {
      try {
        self->publish();
      } catch (...) {
        self->has_failed_ = true;
      }
    }).detach();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void TieredCode::compile() const {
  try {
    publish();
  } catch (...) {
    claim_ = 0;
    throw;
  }
}

void TieredCode::publish() const {
  // LLVM has locks of its own, which no `fork` may find held.
  Mutex mutex;
  const std::lock_guard lock(mutex);
  machine_ = source_.compile();
  entry_.store(machine_->entry(), std::memory_order_release);
}

}  // namespace spotweld::runtime::cpu
