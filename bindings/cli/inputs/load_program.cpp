#include "bindings/cli/inputs/load_program.h"

#include <spotweld/error.h>
#include <spotweld/formats.h>

#include "bindings/cli/terminal/phase_timer.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {
namespace {

std::string prefix_for(const ProgramSource& source) {
  if (source.text) return "";
  return (source.file == "-" ? "standard input" : source.file) + ": ";
}

}  // namespace

std::string text_of(const ProgramSource& source) try {
  return source.text ? *source.text : read_text(source.file);
} catch (const Error& error) {
  throw UsageError(error.what());
}

bool is_fault_in_program(const Error& error) {
  return error.code() == ErrorCode::invalid_program || error.code() == ErrorCode::type_mismatch;
}

Program load_program(const ProgramSource& source, const Context& context, PhaseTimer& timer) {
  const std::string text = text_of(source);
  timer.enter(Phase::compile);
  try {
    return context.compile(text);
  } catch (const Error& error) {
    if (!is_fault_in_program(error)) throw;
    throw UsageError(prefix_for(source) + error.what());
  }
}

}  // namespace spotweld::cli
