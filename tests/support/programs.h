#pragma once

// Running IR text on every back end.

#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "ir/core/print.h"
#include "ir/text/parse.h"
#include "runtime/engine/engine.h"

namespace spotweld::testing {

/// Runs blocks one by one in a random order, and makes many of them from small inputs.
std::unique_ptr<runtime::Executor> shuffling_executor(unsigned seed);

struct NamedEngine {
  std::string name;
  std::unique_ptr<runtime::Engine> engine;
};

/// The interpreter; the JIT at each vector width, with shuffled blocks, and with no passes; and GPUs.
const std::vector<NamedEngine>& engines();

/// A value as text: "[1, 2]" for a vector or a dictionary's entries, "{1, true}" or "{a: 1}" for a
/// struct, "null", and a string in quotes.
std::string show(const ir::Value& value, const Type& type);

/// What `program` gives, as `show` has it, or "error: " and the message.
std::string outcome(runtime::Engine& engine, const ir::Lambda& program,
                    const std::vector<ir::Value>& arguments);

/// Expects one outcome from every engine. The arguments are IR text too. Also expects the program to print
/// as text that parses back.
void expect_outcome(const std::string& program, const std::vector<std::string>& arguments,
                    const std::string& expected);

/// Matches a program that equals `text` but for its names.
::testing::Matcher<ir::Lambda> is_ir(const std::string& text);

/// Matches a function that throws an `Error` with `code`, whose message holds `part`.
::testing::Matcher<std::function<void()>> fails_with(ErrorCode code, const std::string& part);

/// How often `part` stands in `text`.
int occurrences(const std::string& text, const std::string& part);

}  // namespace spotweld::testing

namespace spotweld::ir {
inline std::ostream& operator<<(std::ostream& stream, const Lambda& program) {
  return stream << to_text(program);
}
}  // namespace spotweld::ir
