#include "bindings/cli/repl/session.h"

#include <fmt/core.h>

#include "bindings/cli/inputs/arguments.h"
#include "bindings/cli/inputs/load_program.h"
#include "bindings/cli/json/json_writer.h"
#include "bindings/cli/options/option_values.h"
#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {
namespace {

constexpr std::string_view kHelp = R"(Type a program to see its type, its optimised form and its result.
A let, macro or type definition that ends in ';' stays for the programs after it.

:run NAME=VALUE...      Run the last program. A value is JSON, or @FILE.npy
:profile NAME=VALUE...  The same, and print the time, rows and bytes of each step
:explain [STAGE]        Print it as ir, optimized, plan (default), kernel, llvm, asm, cuda, ptx or dot
:load FILE              Read definitions, and perhaps a program after them
:set KEY=VALUE          Change a setting, such as weld.threads=4
:help                   Print this
:quit                   End the session, as Ctrl-D does
)";

}  // namespace

bool Session::enter(Snippet& entry, bool may_go_on) {
  timer_.enter(Phase::compile);
  while (const std::size_t size = definition_size(entry.text)) {
    Snippet after = entry;
    try {
      if (const auto declaration = definitions_.add(after.take(size))) print(*declaration + '\n');
    } catch (const UsageError&) {
      // A builder may get its type from the program after it, and then belongs to that program alone.
      if (!definitions_.accepts(entry)) throw;
      break;
    }
    entry = std::move(after);
  }
  const Tokens rest = scan(entry.text);
  if (rest.all.empty()) return true;
  // Reading on to the closing bracket keeps the lines after a mistake from being taken for new programs.
  if (rest.is_open && may_go_on) return false;
  try {
    show(definitions_.before(entry));
  } catch (const Unfinished&) {
    if (may_go_on) return false;
    throw;
  }
  return true;
}

bool Session::obey(const std::string& line) {
  std::vector<std::string> words = split_words(line);
  const std::string name = words.front();
  words.erase(words.begin());
  const auto only_word = [&](const char* what) {
    if (words.size() != 1) throw UsageError(fmt::format("{} takes one {}", name, what));
    return words.front();
  };
  if (name == ":run" || name == ":profile") {
    run(words, name == ":profile");
  } else if (name == ":explain") {
    explain(words.empty() ? Stage::plan : parse_stage(only_word("STAGE")));
  } else if (name == ":load") {
    load(only_word("FILE"));
  } else if (name == ":set") {
    set(only_word("KEY=VALUE"));
  } else if (name == ":help") {
    print(kHelp);
  } else if (name != ":quit") {
    throw UsageError(fmt::format("there is no command {}; see :help", excerpt(name)));
  }
  return name != ":quit";
}

void Session::show(const Composition& composition) {
  const Program program = composition.compile(context_);
  last_ = composition;
  const bool is_function = !program.parameters().empty();
  print(fmt::format("type: {}{}\noptimized: {}",
                    is_function ? declaration_of(program.parameters()) + " -> " : "",
                    program.output_types().front().to_string(), program.explain(Stage::optimized)));
  if (!is_function) run({}, false);
}

void Session::run(const std::vector<std::string>& assignments, bool is_profiled) {
  const Program program = last_program();
  timer_.enter(Phase::read);
  const std::vector<Value> arguments = read_arguments(assignments, program.parameters(), context_);
  timer_.enter(Phase::run);
  Profile profile;
  const Value result = program.run({.profile = is_profiled ? &profile : nullptr}, arguments).front();
  timer_.enter(Phase::write);
  print("result: ");
  print_json(result);
  if (is_profiled) print(profile.to_string());
}

void Session::explain(Stage stage) { print(last_program().explain(stage)); }

void Session::load(const std::string& file) {
  Snippet whole = {text_of({.file = file}), file};
  enter(whole, false);
}

void Session::set(const std::string& assignment) {
  Settings changed = settings_;
  add_setting(changed, assignment);
  context_ = make_context(with_settings(changed, context_.options()));
  settings_ = std::move(changed);
  timer_.follow(context_);
}

Program Session::last_program() {
  if (!last_) throw UsageError("there is no program yet; type one, or :load a file");
  timer_.enter(Phase::compile);
  return last_->compile(context_);
}

}  // namespace spotweld::cli
