#include "tests/differential/oracle.h"

#include <algorithm>
#include <exception>
#include <map>

#include "ir/interpreter/foreign.h"
#include "tests/differential/host_functions.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

bool is_about_data(const Error& error) {
  return error.code() >= ErrorCode::invalid_value && error.code() <= ErrorCode::overflow;
}

}  // namespace

Outcome attempt(const std::function<ir::Value()>& run, const Type& type) {
  const auto failure = [](const Error& error) {
    return Outcome{std::string("error: ") + error.what(), error};
  };
  try {
    return {show(run(), type), std::nullopt};
  } catch (const Error& error) {
    return failure(error);
  } catch (const std::exception& other) {
    return failure(Error(ErrorCode::internal, "stray exception", other.what()));
  }
}

Oracle::Oracle(const Sample& sample)
    : type_(sample.program.body.type()),
      expected_(attempt([&] { return interpret(link(sample.program, host_functions()), sample.arguments); },
                        type_)) {
  if (expected_.error) lenient_ = {run_leniently(sample, 0), run_leniently(sample, 1)};
}

std::optional<Objection> Oracle::objection(const Outcome& actual, bool ran_passes) const {
  const char* rule = broken_rule(actual, ran_passes);
  if (rule == nullptr) return std::nullopt;
  return Objection{rule,
                   "the interpreter gives " + expected_.text + "\nbut this gives        " + actual.text};
}

const char* Oracle::broken_rule(const Outcome& actual, bool ran_passes) const {
  if (actual.error && !is_about_data(*actual.error)) return "a well-typed program fails only on its data";
  if (actual.text == expected_.text) return nullptr;
  if (!expected_.error) return actual.error ? "what succeeds must not fail" : "the results must be equal";
  return actual.error ? broken_by_error(actual, ran_passes) : broken_by_value(actual.text);
}

// If nothing used the failing values, then any stand-ins for them give the same result.
const char* Oracle::broken_by_value(const std::string& value) const {
  for (const LenientRun& run : lenient_) {
    if (run.failed_check) return "a check is never dropped";
    if (run.value && show(*run.value, type_) != value) return "only an unused failing value may be dropped";
  }
  return nullptr;
}

const char* Oracle::broken_by_error(const Outcome& actual, bool ran_passes) const {
  std::map<int, std::string> failures;
  for (const LenientRun& run : lenient_) {
    if (!run.value) return nullptr;
    failures.insert(run.failures.begin(), run.failures.end());
  }
  const auto is_reported = [&](const auto& failure) { return failure.second == actual.error->operation(); };
  if (std::ranges::none_of(failures, is_reported)) return "an error is that of an operation that fails";
  return failures.size() == 1 && !ran_passes ? "an error has the lowest position that fails" : nullptr;
}

}  // namespace spotweld::testing
