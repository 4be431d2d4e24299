#include <filesystem>

#include <fmt/core.h>

#include <spotweld/error.h>
#include <spotweld/minhash.h>
#include <spotweld/sparse.h>

#include "bindings/cli/inputs/load_matrix.h"
#include "bindings/cli/options/commands.h"
#include "bindings/cli/options/output_path.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/interruption.h"
#include "bindings/cli/terminal/phase_timer.h"

namespace spotweld::cli {
namespace {

// The variables belong to no context, so its limit does not see them.
void check_variables_fit(std::int64_t dim, std::int64_t samples, std::int64_t limit) {
  constexpr __int128_t kBytesEach = 3 * sizeof(float);
  const __int128_t bytes = kBytesEach * dim * samples;
  if (limit == 0 || bytes <= limit) return;
  throw Error(
      ErrorCode::out_of_memory, "minhash",
      fmt::format(
          "the variables for {} columns and {} samples take {} bytes, which passes the memory limit of {}\n"
          "  hint: lower --samples, or raise --memory-limit",
          dim, samples, bytes, limit));
}

Signatures hash_rows(const Lazy<AnyCsr>& matrix, const Axis& rows, const WeightedMinHash& hash,
                     const Context& context) try {
  // A tie goes to the first entry stored, which in a sorted row is the lowest column, as in datasketch.
  return context.evaluate(hash(matrix));
} catch (const Error& error) {
  const std::optional<std::int64_t> row = error.position();
  if (error.operation() != "minhash" || !row) throw;
  const std::string id = rows.is_named() ? excerpt(rows.names.at(*row)) : std::to_string(*row + 1);
  throw std::runtime_error(
      fmt::format("{}\n  hint: those positions count from 0; the row's id is {}", error.what(), id));
}

}  // namespace

void execute(const MinHashCommand& command, const Context& context, PhaseTimer& timer) {
  const bool records_origin = std::filesystem::path(command.output).extension() == ".npz";
  check_output(command.output, records_origin ? ".npz" : ".npy", {command.input.path});
  InputMatrix input(command.input, context);
  check_variables_fit(input.columns().size, command.samples, context.options().memory_limit);
  const Lazy<AnyCsr> matrix = input.read(iota(input.rows().size), iota(input.columns().size));

  timer.enter(Phase::run);
  const WeightedMinHash hash(input.columns().size, command.samples, command.seed);
  const Signatures signatures = hash_rows(matrix, input.rows(), hash, context);

  timer.enter(Phase::write);
  const Interruption interruption;
  records_origin ? signatures.save(command.output) : write_npy(command.output, signatures.array());
}

}  // namespace spotweld::cli
