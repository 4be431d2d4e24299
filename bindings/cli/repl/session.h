#pragma once

#include <optional>
#include <string>
#include <vector>

#include <spotweld/context.h>
#include <spotweld/settings.h>

#include "bindings/cli/repl/definitions.h"
#include "bindings/cli/terminal/phase_timer.h"

namespace spotweld::cli {

/// What the REPL remembers, and what it does with programs and commands. Whatever throws leaves it usable.
class Session {
 public:
  /// `settings` are those that `context` was made with.
  Session(Context context, Settings settings, PhaseTimer& timer)
      : context_(std::move(context)), settings_(std::move(settings)), timer_(timer) {}

  /// Takes the definitions off the front of `entry`, and then shows the program that is left, if there is
  /// one. Gives false if that is unfinished and `may_go_on`.
  bool enter(Snippet& entry, bool may_go_on);

  /// Carries out a line such as ":explain plan". Gives false if it ends the session.
  bool obey(const std::string& line);

 private:
  void show(const Composition& composition);
  void run(const std::vector<std::string>& assignments, bool is_profiled);
  void explain(Stage stage);
  void load(const std::string& file);
  void set(const std::string& assignment);
  [[nodiscard]] Program last_program();

  Context context_;
  Settings settings_;
  PhaseTimer& timer_;
  Definitions definitions_;
  std::optional<Composition> last_;  ///< As text, since a change of settings makes a new context.
};

}  // namespace spotweld::cli
