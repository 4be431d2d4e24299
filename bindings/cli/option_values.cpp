#include "option_values.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "console.h"
#include "usage_error.h"

namespace spotweld::cli {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("expected {}, but got {}", wanted, excerpt(text)));
}

std::optional<double> bytes_in(std::string_view spelled_unit) {
  static const std::map<std::string, double> kUnits = {{"", 1},        {"k", 1e3},     {"m", 1e6},
                                                       {"g", 1e9},     {"t", 1e12},    {"ki", 0x1p10},
                                                       {"mi", 0x1p20}, {"gi", 0x1p30}, {"ti", 0x1p40}};
  std::string unit;
  for (const unsigned char letter : spelled_unit) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  if (unit.ends_with('b')) unit.pop_back();
  const auto found = kUnits.find(unit);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const char* const end = text.data() + text.size();
  std::int64_t number = 0;
  const auto read = std::from_chars(text.data(), end, number);
  if (read.ec != std::errc() || read.ptr != end || number < least || number > most)
    refuse(text, fmt::format("a whole number from {} to {}", least, most));
  return number;
}

std::int64_t parse_size(std::string_view text) {
  const char* const end = text.data() + text.size();
  double count = 0;
  const auto read = std::from_chars(text.data(), end, count);
  const double bytes = count * bytes_in({read.ptr, end}).value_or(NAN);
  // A fraction of a byte would round to 0, which is no limit at all.
  const bool is_size = read.ec == std::errc() && (bytes == 0 || (bytes >= 1 && bytes < 0x1p63));
  if (!is_size) refuse(text, "a size such as 4GB, 512MiB or 1000000");
  return std::llround(bytes);
}

std::vector<std::string> parse_names(std::string_view text) {
  constexpr std::string_view kSeparators = ", ";
  std::vector<std::string> names;
  for (std::size_t start = text.find_first_not_of(kSeparators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kSeparators, start);
    names.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSeparators, end);
  }
  return names;
}

Device parse_device(std::string_view text) {
  if (text == "cpu") return Device::cpu;
  if (text == "cuda") return Device::cuda;
  if (text == "interpreter") return Device::interpreter;
  refuse(text, "cpu, cuda or interpreter");
}

Stage parse_stage(std::string_view text) {
  static const std::map<std::string_view, Stage> kStages = {
      {"ir", Stage::ir},         {"optimized", Stage::optimized}, {"plan", Stage::plan},
      {"kernel", Stage::kernel}, {"llvm", Stage::llvm},           {"asm", Stage::assembly}};
  constexpr std::string_view kChoices = "ir, optimized, plan, kernel, llvm or asm";
  if (const auto found = kStages.find(text); found != kStages.end()) return found->second;
  if (text == "cuda" || text == "ptx")
    throw UsageError(fmt::format("there is no CUDA back end, and so no stage '{}'; use {}", text, kChoices));
  if (text == "dot")
    throw UsageError(fmt::format("there is no Graphviz output, and so no stage 'dot'; use {}", kChoices));
  refuse(text, kChoices);
}

std::string parse_output(std::string_view text) {
  if (text.empty()) refuse(text, "a path");
  return std::string(text == "-" ? "/dev/stdout" : text);
}

}  // namespace spotweld::cli
