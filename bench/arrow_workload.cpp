// Times the sum of an expression over a table: as a Spotweld node of an Acero plan, with Acero's own nodes,
// and with Gandiva. Prints a line of the name, the milliseconds and the sum for each.
//
//   spotweld_bench_arrow ROWS RUNS

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/api_aggregate.h>
#include <arrow/compute/initialize.h>
#include <arrow/scalar.h>
#include <arrow/util/parallel.h>
#include <gandiva/projector.h>
#include <gandiva/tree_expr_builder.h>

#include "examples/acero/plans.h"
#include "examples/acero/spotweld_node.h"

namespace {

namespace cp = arrow::compute;
using arrow::Result;
using arrow::Status;
using Table = std::shared_ptr<arrow::Table>;

// As long as Acero's own.
constexpr std::int64_t kBatchRows = 32'768;

// One value in a hundred is null.
Result<Table> make_table(std::int64_t rows) {
  std::mt19937_64 random;
  arrow::ArrayVector columns;
  while (columns.size() < 3) {
    arrow::DoubleBuilder builder;
    for (std::int64_t i = 0; i < rows; ++i)
      ARROW_RETURN_NOT_OK(random() % 100 == 0 ? builder.AppendNull()
                                              : builder.Append(std::uniform_real_distribution()(random)));
    ARROW_RETURN_NOT_OK(builder.Finish(&columns.emplace_back()));
  }
  return arrow::Table::Make(
      arrow::schema({{"x", arrow::float64()}, {"y", arrow::float64()}, {"z", arrow::float64()}}), columns);
}

// The same as in rows/engines.py.
cp::Expression make_expression() {
  const auto polynomial = [](const char* column, double step) {
    cp::Expression sum = cp::literal(step);
    for (int power = 2; power <= 7; ++power)
      sum = cp::call("add", {cp::call("multiply", {sum, cp::field_ref(column)}), cp::literal(step * power)});
    return sum;
  };
  return cp::call("divide", {cp::call("multiply", {polynomial("x", 0.5), polynomial("y", 0.25)}),
                             polynomial("z", 0.125)});
}

gandiva::NodePtr to_gandiva(const cp::Expression& expression) {
  using Builder = gandiva::TreeExprBuilder;
  if (const arrow::Datum* value = expression.literal())
    return Builder::MakeLiteral(value->scalar_as<arrow::DoubleScalar>().value);
  if (const arrow::FieldRef* column = expression.field_ref())
    return Builder::MakeField(arrow::field(*column->name(), arrow::float64()));
  const auto& arguments = expression.call()->arguments;
  return Builder::MakeFunction(expression.call()->function_name,
                               {to_gandiva(arguments[0]), to_gandiva(arguments[1])}, arrow::float64());
}

Result<double> run_plan(const arrow::acero::Declaration& plan) {
  ARROW_ASSIGN_OR_RAISE(const Table result, arrow::acero::DeclarationToTable(plan));
  ARROW_ASSIGN_OR_RAISE(const auto sum, result->column(0)->GetScalar(0));
  return static_cast<const arrow::DoubleScalar&>(*sum).value;
}

// Gandiva only projects, so Arrow's own kernel sums each batch, on the same threads.
Result<double> run_gandiva(const gandiva::Projector& projector, const arrow::RecordBatch& all) {
  std::vector<double> sums((all.num_rows() - 1) / kBatchRows + 1);
  ARROW_RETURN_NOT_OK(arrow::internal::ParallelFor(static_cast<int>(sums.size()), [&](int batch) {
    arrow::ArrayVector values;
    ARROW_RETURN_NOT_OK(projector.Evaluate(*all.Slice(batch * kBatchRows, kBatchRows),
                                           arrow::default_memory_pool(), &values));
    ARROW_ASSIGN_OR_RAISE(const arrow::Datum sum, cp::Sum(values[0]));
    sums[batch] = sum.scalar_as<arrow::DoubleScalar>().value;
    return Status::OK();
  }));
  return std::reduce(sums.begin(), sums.end());
}

Status report(const char* name, int runs, const std::function<Result<double>()>& run) {
  ARROW_ASSIGN_OR_RAISE(double sum, run());
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int i = 0; i < runs; ++i) {
    const auto start = std::chrono::steady_clock::now();
    ARROW_ASSIGN_OR_RAISE(sum, run());
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::cout << name << ' ' << std::setprecision(17) << best.count() << ' ' << sum << '\n';
  return Status::OK();
}

Status run(std::int64_t rows, int runs) {
  ARROW_RETURN_NOT_OK(cp::Initialize());
  ARROW_RETURN_NOT_OK(example::register_spotweld_node());
  ARROW_ASSIGN_OR_RAISE(const Table table, make_table(rows));
  ARROW_ASSIGN_OR_RAISE(const auto all, table->CombineChunksToBatch());
  example::Query query;
  query.projections = {make_expression()};
  query.names = {"value"};
  query.aggregates = {{"sum", "value", "sum"}};
  std::shared_ptr<gandiva::Projector> projector;
  ARROW_RETURN_NOT_OK(gandiva::Projector::Make(
      table->schema(),
      {gandiva::TreeExprBuilder::MakeExpression(to_gandiva(query.projections[0]),
                                                arrow::field("value", arrow::float64()))},
      &projector));

  ARROW_ASSIGN_OR_RAISE(const auto prepared, with_spotweld(table, query));  // Once, as the projector is.

  ARROW_RETURN_NOT_OK(report("Spotweld", runs, [&] { return run_plan(prepared); }));
  ARROW_RETURN_NOT_OK(report("Acero", runs, [&] { return run_plan(with_own_nodes(table, query)); }));
  return report("Gandiva", runs, [&] { return run_gandiva(*projector, *all); });
}

}  // namespace

int main(int argc, char** argv) {
  const Status status =
      argc == 3 ? run(std::stoll(argv[1]), std::stoi(argv[2])) : Status::Invalid("expected ROWS and RUNS");
  if (!status.ok()) std::cerr << status.ToString() << '\n';
  return status.ok() ? 0 : 1;
}
