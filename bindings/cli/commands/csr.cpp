#include <numeric>

#include <fmt/format.h>

#include <spotweld/sparse.h>

#include "bindings/cli/inputs/id_list.h"
#include "bindings/cli/inputs/load_matrix.h"
#include "bindings/cli/json/json_writer.h"
#include "bindings/cli/options/commands.h"
#include "bindings/cli/options/output_path.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/interruption.h"
#include "bindings/cli/terminal/phase_timer.h"

namespace spotweld::cli {
namespace {

DenseArray to_dense(const Value& vector) {
  const auto owner = std::make_shared<const Value>(vector);
  return {vector.type().element().scalar(), {vector.size()}, {owner, owner->data()}};
}

/// The wanted part of an axis: what a file lists, or else all of it.
class Selection {
 public:
  Selection(const IdSource& list, const Axis& axis, const Axis& other, const Context& context) : axis_(axis) {
    if (list.path) listed_ = read_positions(list, axis, other, context);
  }

  [[nodiscard]] Array<std::int64_t> positions() const { return listed_ ? view(*listed_) : iota(axis_.size); }

  [[nodiscard]] NpzMember ids(const Context& context) const {
    if (!axis_.is_named()) return to_dense(context.evaluate(positions() + 1).value());
    if (!listed_) return axis_.names;
    std::vector<std::string> names;
    names.reserve(listed_->size());
    for (const std::int64_t position : *listed_) names.push_back(axis_.names[position]);
    return names;
  }

 private:
  const Axis& axis_;
  std::optional<std::vector<std::int64_t>> listed_;
};

// In a type wider than any of the IR's, so that a sum of integers cannot wrap.
std::string sum_as_json(const Value& values) {
  return dispatch(values.type().element().scalar(), [&]<class T>(T) {
    const auto typed = values.as<Vec<T>>();
    if constexpr (std::is_floating_point_v<T>) {
      return to_json(static_cast<double>(std::accumulate(typed.begin(), typed.end(), 0.0L)));
    } else {
      return fmt::format("{}", std::accumulate(typed.begin(), typed.end(), __int128_t{0}));
    }
  });
}

std::string summarize(const AnyCsr& matrix, bool as_json) {
  const auto [rows, columns] = matrix.shape;
  const std::int64_t count = matrix.data.size();
  const std::string sum = sum_as_json(matrix.data);
  if (as_json)
    return fmt::format(R"({{"shape": [{}, {}], "nnz": {}, "sum": {}}})", rows, columns, count, sum);
  return fmt::format("{} x {}, {} stored {}, sum {}", rows, columns, count, count == 1 ? "entry" : "entries",
                     sum);
}

void write_matrix(const std::string& path, const AnyCsr& matrix, NpzMember row_ids, NpzMember column_ids) {
  const Value shape = Value::vector(ScalarKind::i64, {Value(matrix.shape.rows), Value(matrix.shape.columns)});
  std::map<std::string, NpzMember> members = {{"format", std::string("csr")},
                                              {"shape", to_dense(shape)},
                                              {"indptr", to_dense(matrix.indptr.value())},
                                              {"indices", to_dense(matrix.indices.value())},
                                              {"data", to_dense(matrix.data)}};
  members.emplace("row_ids", std::move(row_ids));
  members.emplace("column_ids", std::move(column_ids));
  const Interruption interruption;
  write_npz(path, members);
}

}  // namespace

void execute(const CsrCommand& command, const Context& context, PhaseTimer& timer) {
  if (command.output)
    check_output(*command.output, ".npz", {command.input.path, command.rows.path, command.columns.path});
  InputMatrix input(command.input, context);
  const Selection rows(command.rows, input.rows(), input.columns(), context);
  const Selection columns(command.columns, input.columns(), input.rows(), context);
  const Lazy<AnyCsr> selected = input.read(rows.positions(), columns.positions());

  timer.enter(Phase::run);
  const AnyCsr matrix = context.evaluate(selected);
  const std::string summary = summarize(matrix, command.prints_json);

  timer.enter(Phase::write);
  const bool is_output_taken = command.output && is_standard_output(*command.output);
  if (command.output) write_matrix(*command.output, matrix, rows.ids(context), columns.ids(context));
  if (is_output_taken) {
    notify(summary);
  } else {
    print(summary + '\n');
  }
}

}  // namespace spotweld::cli
