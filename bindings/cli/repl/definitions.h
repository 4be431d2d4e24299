#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include <spotweld/context.h>

#include "bindings/cli/repl/snippet.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {

/// A program that stops before its end, and that more lines may mend.
class Unfinished : public UsageError {
 public:
  using UsageError::UsageError;
};

/// A program that is put together from snippets.
class Composition {
 public:
  void add(const Snippet& snippet);
  /// Throws a `UsageError` for a fault in the program, with each place given as it was written.
  [[nodiscard]] Program compile(const Context& context) const;

 private:
  [[nodiscard]] std::string with_places(const std::string& message) const;

  std::string text_;
  std::vector<std::string> places_;  ///< For each line of the text, such as "sums.weld: line 3".
};

/// The `let`, `macro` and `type` definitions of a session. They are kept as text, and go before each program.
class Definitions {
 public:
  /// Checks and keeps one whole definition. Gives "name: type" if it names a value.
  std::optional<std::string> add(const Snippet& definition);

  /// `program` with the macros, the types, and those values that it reads.
  [[nodiscard]] Composition before(Snippet program) const;

  /// Whether `program` is whole and has no fault.
  [[nodiscard]] bool accepts(const Snippet& program) const;

 private:
  struct Definition {
    std::string keyword;
    std::string name;
    std::set<std::string> words;  ///< Those after the name.
    Snippet snippet;
  };

  [[nodiscard]] std::vector<const Definition*> values_behind(std::set<std::string> words) const;

  Context checker_ = Context({.device = Device::interpreter, .threads = 1});  ///< It plans nothing.
  std::vector<Definition> prefixes_;  ///< Macros and types, each name once.
  std::vector<Definition> values_;    ///< A later one may shadow an earlier one, and read it.
};

}  // namespace spotweld::cli
