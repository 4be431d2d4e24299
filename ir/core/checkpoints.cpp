#include "ir/core/checkpoints.h"

#include <exception>
#include <utility>

namespace spotweld::ir {
namespace {

constexpr std::uint32_t kVisitsBetweenChecks = 4096;

struct Checking {
  const std::function<void()>* check = nullptr;
  std::uint32_t visits = 0;
};

thread_local Checking checking;

/// It is no `std::exception`, so that nothing on its way mistakes it for a fault of the program's.
struct Stopped {
  std::exception_ptr cause;
};

}  // namespace

void with_checkpoints(const std::function<void()>& check, const std::function<void()>& work) {
  const std::function<void()>* outer = std::exchange(checking.check, &check);
  try {
    work();
    checking.check = outer;
  } catch (const Stopped& stopped) {
    checking.check = outer;
    if (outer != nullptr) throw;
    std::rethrow_exception(stopped.cause);
  } catch (...) {
    checking.check = outer;
    throw;
  }
}

void checkpoint() {
  Checking& own = checking;
  if (own.check == nullptr || ++own.visits % kVisitsBetweenChecks != 0) return;
  try {
    (*own.check)();
  } catch (...) {
    throw Stopped{std::current_exception()};  // NOLINT(hicpp-exception-baseclass)
  }
}

}  // namespace spotweld::ir
