#pragma once

#include <array>
#include <csignal>

#include <spotweld/control_scope.h>

namespace spotweld::cli {

/// While it lives, Ctrl-C and its like cancel the library's calls, so that a writer removes its temporary
/// files. The signal then ends the process as usual. A second one does so at once.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Throws if a signal has come. Any thread may call it.
  static void check();

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};

  ControlScope scope_;
  std::array<struct sigaction, kSignals.size()> before_{};
};

}  // namespace spotweld::cli
