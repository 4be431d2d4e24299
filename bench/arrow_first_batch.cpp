// Times the first batch of a new query, compiling included, through Spotweld and through Gandiva. Prints a
// line of the name, the milliseconds and the sum of the results for each.
//
//   spotweld_bench_first_batch operators|columns COUNT RUNS

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <iomanip>
#include <iostream>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <gandiva/projector.h>
#include <gandiva/tree_expr_builder.h>

#include <spotweld/batch.h>
#include <spotweld/context.h>

namespace {

namespace sw = spotweld;
using arrow::Result;
using arrow::Status;
using Builder = gandiva::TreeExprBuilder;

constexpr std::int64_t kRows = 4096;

/// An expression in both languages.
struct Formula {
  std::string text;
  gandiva::NodePtr node;
};

/// Draws a query that neither side has seen.
class Query {
 public:
  Query(int columns, unsigned seed) : columns_(columns), random_(seed) {}

  Formula column(int number) {
    return {"r.$" + std::to_string(number), Builder::MakeField(arrow::field(name(number), arrow::float64()))};
  }

  Formula leaf() {
    if (random_() % 3 != 0) return column(static_cast<int>(random_() % columns_));
    const double value = static_cast<double>(random_() % 64 + 1) / 64;
    return {std::to_string(value), Builder::MakeLiteral(value)};
  }

  Formula join(const Formula& left, const Formula& right) {
    const std::size_t which = random_() % 3;
    const char* function = std::array{"add", "subtract", "multiply"}.at(which);
    return {"(" + left.text + " " + "+-*"[which] + " " + right.text + ")",
            Builder::MakeFunction(function, {left.node, right.node}, arrow::float64())};
  }

  Formula tree(int operators) {
    if (operators == 0) return leaf();
    const Formula left = tree(operators / 2);
    return join(left, tree(operators - 1 - operators / 2));
  }

  static std::string name(int column) { return "c" + std::to_string(column); }

 private:
  int columns_;
  std::mt19937 random_;
};

// One value in a thousand is null.
Result<std::shared_ptr<arrow::RecordBatch>> make_batch(int columns) {
  std::mt19937_64 random;
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (int column = 0; column < columns; ++column) {
    arrow::DoubleBuilder builder;
    for (std::int64_t i = 0; i < kRows; ++i)
      ARROW_RETURN_NOT_OK(random() % 1000 == 0 ? builder.AppendNull()
                                               : builder.Append(std::uniform_real_distribution()(random)));
    ARROW_RETURN_NOT_OK(builder.Finish(&arrays.emplace_back()));
    fields.push_back(arrow::field(Query::name(column), arrow::float64()));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), kRows, arrays);
}

Result<arrow::ArrayVector> run_spotweld(const arrow::RecordBatch& batch,
                                        const std::vector<Formula>& outputs) {
  std::string parameters;
  std::string names;
  std::string fields;
  for (const std::string& name : batch.schema()->field_names()) {
    parameters += (names.empty() ? "" : ", ") + name + ": vec[f64?]";
    names += (names.empty() ? "" : ", ") + name;
  }
  for (const Formula& output : outputs) fields += (fields.empty() ? "" : ", ") + output.text;
  ArrowSchema schema;
  ArrowArray columns;
  ARROW_RETURN_NOT_OK(arrow::ExportRecordBatch(batch, &columns, &schema));
  const sw::Context context({.cache = {.on_disk = false}});
  const sw::BatchProgram program(
      context.compile("|" + parameters + "| map(zip(" + names + "), |r| {" + fields + "})"), schema);
  schema.release(&schema);
  ArrowArray result;
  sw::Worker(program).run({columns}, &result);
  columns.release(&columns);
  program.result_schema(&schema);
  ARROW_ASSIGN_OR_RAISE(const auto imported, arrow::ImportRecordBatch(&result, &schema));
  return imported->columns();
}

Result<arrow::ArrayVector> run_gandiva(const arrow::RecordBatch& batch, const std::vector<Formula>& outputs) {
  gandiva::ExpressionVector expressions;
  for (const Formula& output : outputs)
    expressions.push_back(Builder::MakeExpression(output.node, arrow::field("value", arrow::float64())));
  std::shared_ptr<gandiva::Projector> projector;
  ARROW_RETURN_NOT_OK(gandiva::Projector::Make(batch.schema(), expressions, &projector));
  arrow::ArrayVector values;
  ARROW_RETURN_NOT_OK(projector->Evaluate(batch, arrow::default_memory_pool(), &values));
  return values;
}

std::vector<Formula> draw_outputs(bool is_wide, int count, int columns, unsigned seed) {
  Query query(columns, seed);
  if (!is_wide) return {query.join(query.column(0), query.tree(count - 1))};
  std::vector<Formula> outputs;
  for (int i = 0; i < count; ++i) outputs.push_back(query.join(query.column(i), query.tree(1)));
  return outputs;
}

// Each side's first query also starts its LLVM, and does not count.
Status run(bool is_wide, int count, int runs) {
  ARROW_ASSIGN_OR_RAISE(const auto batch, make_batch(is_wide ? std::max(count, 2) : 8));
  for (const auto& [name, side] :
       {std::pair("Spotweld", &run_spotweld), std::pair("Gandiva", &run_gandiva)}) {
    std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
    double sum = 0;
    for (int i = 0; i <= runs; ++i) {
      const std::vector<Formula> outputs = draw_outputs(is_wide, count, batch->num_columns(), i);
      const auto start = std::chrono::steady_clock::now();
      ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector results, side(*batch, outputs));
      if (i > 0) best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
      for (const auto& column : results) {
        for (const std::optional<double> value : static_cast<const arrow::DoubleArray&>(*column))
          sum += value.value_or(1);
      }
    }
    std::cout << name << ' ' << std::setprecision(17) << best.count() << ' ' << sum << '\n';
  }
  return Status::OK();
}

}  // namespace

int main(int argc, char** argv) {
  const Status status = argc == 4
                            ? run(std::string(argv[1]) == "columns", std::stoi(argv[2]), std::stoi(argv[3]))
                            : Status::Invalid("expected operators or columns, COUNT and RUNS");
  if (!status.ok()) std::cerr << status.ToString() << '\n';
  return status.ok() ? 0 : 1;
}
