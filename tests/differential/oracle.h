#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/error.h>

#include "tests/differential/metered.h"
#include "tests/differential/sample.h"

namespace spotweld::testing {

struct Outcome {
  std::string text;  ///< The result as `show` has it, or the error's message.
  std::optional<Error> error;
};

/// Any exception but an `Error` counts as an internal one.
Outcome attempt(const std::function<ir::Value()>& run, const Type& type);

struct Objection {
  std::string rule;  ///< Which one is broken. It says nothing of the program, so it stays as that shrinks.
  std::string evidence;
};

/// Knows what the rules of the language allow one sample to give.
class Oracle {
 public:
  explicit Oracle(const Sample& sample);

  [[nodiscard]] const Outcome& expected() const { return expected_; }

  /// Passes may move an error's position and change its details.
  [[nodiscard]] std::optional<Objection> objection(const Outcome& actual, bool ran_passes) const;

 private:
  /// The rule that `actual` breaks, or null.
  [[nodiscard]] const char* broken_rule(const Outcome& actual, bool ran_passes) const;
  [[nodiscard]] const char* broken_by_value(const std::string& value) const;
  [[nodiscard]] const char* broken_by_error(const Outcome& actual, bool ran_passes) const;

  Type type_;
  Outcome expected_;
  std::vector<LenientRun> lenient_;  ///< Only if the program fails.
};

}  // namespace spotweld::testing
