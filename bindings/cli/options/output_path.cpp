#include "bindings/cli/options/output_path.h"

#include <algorithm>
#include <system_error>

#include <fmt/core.h>

#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {
namespace {

namespace fs = std::filesystem;

bool is_part_of_10x(const fs::path& file) {
  const fs::path extension = (file.extension() == ".gz" ? file.stem() : file).extension();
  return extension == ".mtx" || extension == ".tsv";
}

bool reads(const fs::path& input, const fs::path& file) {
  std::error_code ignored;
  if (fs::equivalent(input == "-" ? "/dev/stdin" : input, file, ignored)) return true;
  // An input that does not exist may be the prefix of a sample's files.
  const fs::path folder =
      fs::exists(input, ignored) || input == "-" ? input : fs::absolute(input, ignored).parent_path();
  return std::any_of(
      fs::directory_iterator(folder, ignored), fs::directory_iterator(),
      [&](const fs::path& entry) { return is_part_of_10x(entry) && fs::equivalent(entry, file, ignored); });
}

}  // namespace

void check_output(const fs::path& output, std::string_view extension,
                  const std::vector<std::optional<std::string>>& inputs) {
  std::error_code ignored;
  const auto is_replaced = [&](const std::optional<std::string>& input) {
    return input && reads(*input, output);
  };
  if (fs::is_regular_file(output, ignored) && std::ranges::any_of(inputs, is_replaced))
    throw UsageError(
        fmt::format("{}: the output would replace an input\n  hint: choose another name", output.string()));
  if (output.has_extension() && output.extension() != extension)
    notify(fmt::format("{}: this will be an {} file, whatever its name", output.string(), extension));
}

}  // namespace spotweld::cli
