#include <iostream>
#include <new>
#include <stdexcept>
#include <string>

#include <fmt/core.h>
#include <unistd.h>

#include "bindings/cli/options/commands.h"
#include "bindings/cli/repl/session.h"
#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {
namespace {

/// Gathers the lines of standard input into entries for a session, and reports those that fail.
class Repl {
 public:
  Repl(Session& session, PhaseTimer& timer) : session_(session), timer_(timer) {}

  void read_all() {
    if (is_terminal_) print_aside(fmt::format("Spotweld {}. Type a program, or :help.\n", version()));
    for (std::string line; !has_quit_ && read(line);) take(line);
    finish_entry();
  }

  /// For a script, a failure anywhere is a failure of the whole. A person has seen each, and gone on.
  void throw_if_failed() const {
    if (is_terminal_ || failures_ == 0) return;
    const std::string message = fmt::format("{} {} failed", failures_, failures_ == 1 ? "entry" : "entries");
    if (has_bad_entry_) throw UsageError(message);
    throw std::runtime_error(message);
  }

 private:
  bool read(std::string& line) {
    if (is_terminal_) print_aside(entry_.text.empty() ? ">>> " : "... ");
    timer_.enter(Phase::read);
    ++lines_;
    if (std::getline(std::cin, line)) return true;
    if (is_terminal_) print_aside("\n");
    return false;
  }

  void take(const std::string& line) {
    if (line.starts_with(':')) {
      finish_entry();
      attempt([&] { has_quit_ = !session_.obey(line); });
    } else if (is_terminal_ && line.empty()) {
      finish_entry();
    } else {
      if (entry_.text.empty()) entry_.line = lines_;
      entry_.text += line + '\n';
      enter(true);
    }
  }

  void finish_entry() { enter(false); }

  void enter(bool may_go_on) {
    bool is_done = true;
    attempt([&] { is_done = session_.enter(entry_, may_go_on); });
    if (is_done) entry_.text.clear();
  }

  // Any other failure, such as that of standard output, ends the session.
  template <class Action>
  void attempt(const Action& action) {
    try {
      return action();
    } catch (const UsageError& error) {
      notify(error.what());
      has_bad_entry_ = true;
    } catch (const Error& error) {
      notify(error.what());
    } catch (const std::bad_alloc&) {
      notify(kNoMemory);
    }
    ++failures_;
  }

  Session& session_;
  PhaseTimer& timer_;
  bool is_terminal_ = isatty(STDIN_FILENO) != 0;
  Snippet entry_;
  std::size_t lines_ = 0;
  bool has_quit_ = false;
  int failures_ = 0;
  bool has_bad_entry_ = false;
};

}  // namespace

void execute(const ReplCommand& command, const Context& context, PhaseTimer& timer) {
  Session session(context, command.settings, timer);
  Repl repl(session, timer);
  repl.read_all();
  repl.throw_if_failed();
}

}  // namespace spotweld::cli
