#include <numeric>

#include <fmt/format.h>

#include <spotweld/sparse.h>

#include "commands.h"
#include "console.h"
#include "id_list.h"
#include "json_writer.h"
#include "load_matrix.h"
#include "phase_timer.h"

namespace spotweld::cli {
namespace {

DenseArray to_dense(const Value& vector) {
  const auto owner = std::make_shared<const Value>(vector);
  return {vector.type().element().scalar(), {vector.size()}, {owner, owner->data()}};
}

/// The wanted part of an axis: what a file lists, or else all of it.
class Selection {
 public:
  Selection(const std::optional<std::string>& list, const Axis& axis, const Axis& other) : axis_(axis) {
    if (list) listed_ = read_positions(*list, axis, other);
  }

  [[nodiscard]] bool is_all() const { return !listed_; }
  [[nodiscard]] std::int64_t size() const { return listed_ ? std::ssize(*listed_) : axis_.size; }
  [[nodiscard]] Array<std::int64_t> positions() const { return listed_ ? view(*listed_) : iota(axis_.size); }

  /// Where positions in the input go, with -1 for those that are not wanted.
  [[nodiscard]] AnyLazy locate(const AnyLazy& in_input) const {
    return listed_ ? AnyLazy(reindex(positions(), in_input)) : in_input;
  }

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

Lazy<AnyCsr> select(const InputMatrix& input, const Selection& rows, const Selection& columns) {
  if (!rows.is_all() && !columns.is_all()) {
    return accumulate(rows.positions(), columns.positions(),
                      zip(input.entry_rows, input.entry_columns, input.entry_values),
                      {.missing = Missing::drop, .sum_duplicates = true});
  }
  // A whole axis needs no index, which for billions of columns would dwarf the matrix.
  AnyLazy entries =
      zip(rows.locate(input.entry_rows), columns.locate(input.entry_columns), input.entry_values);
  if (!rows.is_all() || !columns.is_all())
    entries =
        filter(entries, [](const AnyLazy& entry) { return entry.field(0) >= 0 && entry.field(1) >= 0; });
  return scatter_csr(entries, {rows.size(), columns.size()}, {.sum_duplicates = true});
}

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
  write_npz(path, members);
}

}  // namespace

void execute(const CsrCommand& command, const Context& context, PhaseTimer& timer) {
  const InputMatrix input = load_matrix(command.input);
  const Selection rows(command.row_list, input.rows, input.columns);
  const Selection columns(command.column_list, input.columns, input.rows);

  timer.enter(Phase::run);
  const AnyCsr matrix = context.evaluate(select(input, rows, columns));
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
