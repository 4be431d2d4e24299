#pragma once

// Once Python is ending, it ends any other thread that asks for the GIL, by unwinding its stack. That cannot
// pass a destructor or the runtime's own frames, so here such a thread sleeps until the process is gone.

#include <exception>
#include <optional>
#include <utility>

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace spotweld::python {

[[noreturn]] inline void sleep_for_good() {
  for (;;) pause();
}

inline bool is_ending() { return Py_IsInitialized() == 0; }

/// While it lives, other threads may run Python.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      sleep_for_good();
    }
  }

 private:
  PyThreadState* state_;
};

/// Runs Python's code, from any thread.
template <class Work>
void with_gil(const Work& work) {
  if (is_ending() && PyGILState_GetThisThreadState() == nullptr) sleep_for_good();
  PyGILState_STATE state{};
  try {
    state = PyGILState_Ensure();
    work();
  } catch (...) {
    // The unwinding of a thread that is ended has no exception object.
    if (!std::current_exception()) sleep_for_good();
    PyGILState_Release(state);
    throw;
  }
  PyGILState_Release(state);
}

/// What a function of Python's gives, as a `Result`.
template <class Result, class... Arguments>
Result call_back(const nanobind::callable& function, const Arguments&... arguments) {
  std::optional<Result> result;
  with_gil([&] { result.emplace(nanobind::cast<Result>(function(arguments...))); });
  return std::move(result).value();
}

}  // namespace spotweld::python
