#include <algorithm>
#include <array>
#include <cstddef>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <spotweld/profile.h>

namespace spotweld {
namespace {

using Row = std::array<std::string, 9>;

std::string milliseconds(double seconds) { return fmt::format("{:.3f}", seconds * 1e3); }

std::string shortened(const std::string& action) {
  std::size_t size = 48;
  if (action.size() <= size) return action;
  while (size > 0 && (static_cast<unsigned char>(action[size]) & 0xC0U) == 0x80U) --size;
  return action.substr(0, size) + "...";
}

std::string work_of(const StepProfile& step) {
  if (step.columns.empty()) return shortened(step.action);
  return step.operation + " of " + shortened(fmt::format("{}", fmt::join(step.columns, ", ")));
}

Row row_of(const StepProfile& step) {
  return {std::string(2 * static_cast<std::size_t>(std::max(step.depth, 0)), ' ') + step.name,
          std::to_string(step.runs),
          milliseconds(step.run_seconds),
          milliseconds(step.compile_seconds),
          std::to_string(step.rows_in),
          std::to_string(step.rows_out),
          std::to_string(step.bytes_in),
          std::to_string(step.bytes_out),
          work_of(step)};
}

std::string table(const std::vector<StepProfile>& steps) {
  std::vector<Row> rows = {
      {"step", "runs", "run ms", "compile ms", "rows in", "rows out", "bytes in", "bytes out", "action"}};
  for (const StepProfile& step : steps) rows.push_back(row_of(step));
  std::array<std::size_t, std::tuple_size_v<Row> - 1> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < widths.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += "  " + row.back() + '\n';
  }
  return text;
}

}  // namespace

std::string Profile::to_string() const {
  return (steps.empty() ? "" : table(steps)) +
         fmt::format("encode {} ms, compile {} ms, run {} ms, decode {} ms\n", milliseconds(encode_seconds),
                     milliseconds(compile_seconds), milliseconds(run_seconds), milliseconds(decode_seconds));
}

}  // namespace spotweld
