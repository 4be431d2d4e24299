#include "bindings/cli/options/option_values.h"

#include <charconv>
#include <tuple>

#include <fmt/core.h>

#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {
namespace {

[[noreturn]] void refuse_value(std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("expected {}, but got {}", wanted, excerpt(text)));
}

}  // namespace

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const char* const end = text.data() + text.size();
  std::int64_t number = 0;
  const auto read = std::from_chars(text.data(), end, number);
  if (read.ec != std::errc() || read.ptr != end || number < least || number > most)
    refuse_value(text, fmt::format("a whole number from {} to {}", least, most));
  return number;
}

double parse_share(std::string_view text) {
  const char* const end = text.data() + text.size();
  double share = 0;
  const auto read = std::from_chars(text.data(), end, share);
  if (read.ec != std::errc() || read.ptr != end || !(share >= 0 && share <= 1))
    refuse_value(text, "a number from 0 to 1, such as 0.8");
  return share;
}

void add_setting(Settings& settings, const std::string& key, const std::string& text) try {
  std::ignore = with_settings({{key, text}});
  settings[key] = text;
} catch (const Error& error) {
  throw UsageError(message_of(error));
}

void add_setting(Settings& settings, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) refuse_value(assignment, "KEY=VALUE");
  const std::string key = assignment.substr(0, equals);
  try {
    add_setting(settings, key, assignment.substr(equals + 1));
  } catch (const UsageError& error) {
    throw UsageError(key + ": " + error.what());
  }
}

Context make_context(const Options& options) try { return Context(options); } catch (const Error& error) {
  if (error.code() != ErrorCode::invalid_value) throw;
  throw UsageError(error.what());
}

Stage parse_stage(std::string_view text) try {
  return spotweld::parse_stage(text);
} catch (const Error& error) {
  throw UsageError(error.what());
}

std::string parse_output(std::string_view text) {
  if (text.empty()) refuse_value(text, "a path");
  return std::string(text == "-" ? "/dev/stdout" : text);
}

}  // namespace spotweld::cli
